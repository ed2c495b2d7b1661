# shellcheck shell=sh disable=SC2154
# {{> scripts/parts/guard.sh}}
# A move has been checked as a whole, and halfway through the host would be misjudged.
if ! grep -qsxF 'to={{version}}' /var/lib/gpu-stack/move/journal; then
	# Another release of the driver that is already here changes nothing that could be refused.
	# {{#if flavour}}
	# The variable tells DKMS from prebuilt modules. An earlier gpu-doctor would reject an option.
	export GPU_STACK_PACKAGE='{{package}}'
	grep -qsx 'driver {{version}} {{flavour}}' '/usr/share/gpu-stack/installed/{{package}}' ||
		guard --driver '{{version}}' --module '{{flavour}}'
	# {{else}}
	grep -qs '^driver {{version}} ' /usr/share/gpu-stack/installed/* || guard --driver '{{version}}'
	# {{/if}}
fi
