#include "repo/cli/terminal.h"

#include "builder/base/text.h"

#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define CLEAR_LINE "\r\033[K"

enum {
	REDRAW_MICROSECONDS = 100000,
	DEFAULT_COLUMNS = 80,
	LABEL_SIZE = 256
};

typedef struct {
	GsProgress progress;
	GMutex lock;
	/* The label is empty when no line is to be drawn. */
	char label[LABEL_SIZE];
	uint64_t total;
	uint64_t done;
	int64_t started;
	int64_t drawn;
} Terminal;

static void draw(Terminal *self, int64_t now)
{
	struct winsize window = { 0 };
	uint64_t done = MIN(self->done, self->total);
	double rate = done * 1e6 / MAX(now - self->started, 1);
	unsigned seconds_left = rate > 0 ? (self->total - done) / rate + 0.5 : 0;
	g_autofree char *speed = g_format_size(rate);
	g_autofree char *estimate = g_strdup_printf("  %s/s  %u:%02u left", speed,
						    seconds_left / 60, seconds_left % 60);
	g_autofree char *figures = g_strdup_printf(
		"  %3.0f%%%s", 100.0 * done / MAX(self->total, 1), done > 0 ? estimate : "");

	ioctl(STDERR_FILENO, TIOCGWINSZ, &window);

	/* A line that wraps cannot be drawn over. */
	long room = (window.ws_col ? window.ws_col : DEFAULT_COLUMNS) - 1 - (long)strlen(figures);
	g_autofree char *label =
		g_utf8_substring(self->label, 0, CLAMP(room, 0, g_utf8_strlen(self->label, -1)));

	fprintf(stderr, CLEAR_LINE "%s%s", label, figures);
	self->drawn = now;
}

static void notice(GsProgress *progress, const char *message)
{
	Terminal *self = (Terminal *)progress;
	g_autofree char *text = gs_text_printable(message);

	g_mutex_lock(&self->lock);
	fflush(stdout);
	fprintf(stderr, "%sNote: %s\n", *self->label ? CLEAR_LINE : "", text);
	g_mutex_unlock(&self->lock);
}

static void step(GsProgress *progress, const char *label, uint64_t total)
{
	Terminal *self = (Terminal *)progress;
	g_autofree char *text = gs_text_printable(label && isatty(STDERR_FILENO) ? label : "");

	g_mutex_lock(&self->lock);
	if (*self->label)
		fputs(CLEAR_LINE, stderr);
	g_utf8_strncpy(self->label, text, LABEL_SIZE / 4 - 1);
	self->total = total;
	self->done = 0;
	self->started = self->drawn = g_get_monotonic_time();
	g_mutex_unlock(&self->lock);
}

static void advance(GsProgress *progress, uint64_t bytes)
{
	Terminal *self = (Terminal *)progress;
	int64_t now = g_get_monotonic_time();

	g_mutex_lock(&self->lock);
	self->done += bytes;
	if (*self->label && now - self->drawn >= REDRAW_MICROSECONDS)
		draw(self, now);
	g_mutex_unlock(&self->lock);
}

GsProgress *gs_terminal_progress(void)
{
	static Terminal terminal = { .progress = { notice, step, advance } };

	return &terminal.progress;
}
