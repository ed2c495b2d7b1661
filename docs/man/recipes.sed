# Turns the manual's page on recipes into the Markdown of a man page.
1s/.*/# NAME\n\ngpu-stack-recipe - how downloads become packages\n\n# DESCRIPTION/
s/^## (.*)/# \U\1/
s/\[[A-Za-z ]+\]\(([a-z-]+\.md)[^)]*\)/\1/g
s/\[([^]]+)\]\(#[^)]*\)/\1/g
# A table of two columns becomes a list of terms, which fits any terminal.
/^\| (Key|Package key|Source|Fact|Form) \|/d
/^\|---/d
s/^\| ([^|]*) \| (.*) \|$/\1\n: \2\n/
