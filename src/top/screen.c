#include "top/screen.h"

#include <curses.h>
#include <fcntl.h>
#include <locale.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "sys/files.h"
#include "top/snapshot_text.h"
#include "ui/display.h"
#include "ui/log.h"

#define ESCAPE 27
#define ESCAPE_DELAY_MS 50

/* The heading and the state above the table; a warning and the keys below it. */
#define LINES_ABOVE 2
#define LINES_BELOW 2

enum { READ_END, WRITE_END };

/* The sampler runs in a thread, so that keys work while it reads. It sends its snapshots'
 * addresses. */
struct feeder {
	struct top_sampler *sampler;
	pthread_t thread;
	int snapshot_fds[2];
	int stop_fds[2];
	int result;
	struct error error;
};

struct screen {
	const char *event;
	struct top_snapshot *snapshot; /* NULL until the first */
	enum top_order order;
	char filter[64];
	char *function;
	bool paused;
	bool edits_filter;
	size_t selected; /* among the rows below the table's heading */
	size_t first_shown;
	size_t selected_function; /* while the callers are shown */
};

/* A log line would be drawn over. The latest is kept, and comes out when the screen ends. */
static char last_logged[LOG_LINE_BYTES];

static void keep_log_line(enum log_level level, struct text line)
{
	(void)level;
	text_copy(line, last_logged, sizeof(last_logged));
}

bool screen_is_possible(void)
{
	const struct text terminal = text_of(getenv("TERM"));

	return isatty(STDIN_FILENO) && isatty(STDOUT_FILENO) && terminal.length &&
	       !text_is(terminal, "dumb");
}

static void *feed(void *context)
{
	struct feeder *feeder = context;
	struct top_snapshot *snapshot;

	while ((feeder->result = top_sampler_next(feeder->sampler, feeder->stop_fds[READ_END],
						  &snapshot, &feeder->error)) > 0) {
		const uintptr_t address = (uintptr_t)snapshot;

		file_write_all(feeder->snapshot_fds[WRITE_END], BYTES_OF(address));
	}
	close(feeder->snapshot_fds[WRITE_END]);
	return NULL;
}

/* NULL once the sampler has ended. */
static struct top_snapshot *receive(const struct feeder *feeder)
{
	void *snapshot;

	if (file_read_some(feeder->snapshot_fds[READ_END], (char *)&snapshot, sizeof(snapshot)) !=
	    sizeof(snapshot))
		return NULL;
	return snapshot;
}

/* The signals that ncurses handles must come to the thread that draws. */
static int start_feeder(struct feeder *feeder, struct error *error)
{
	sigset_t all, before;
	int failure;

	if (pipe2(feeder->snapshot_fds, O_CLOEXEC) < 0 || pipe2(feeder->stop_fds, O_CLOEXEC) < 0)
		return error_errno(error, "cannot make a pipe");
	sigfillset(&all);
	pthread_sigmask(SIG_BLOCK, &all, &before);
	failure = pthread_create(&feeder->thread, NULL, feed, feeder);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	return failure ? error_set(error, "cannot start a thread: %s", strerror(failure)) : 0;
}

static int stop_feeder(struct feeder *feeder, struct error *error)
{
	close(feeder->stop_fds[WRITE_END]);
	for (struct top_snapshot *snapshot; (snapshot = receive(feeder));)
		top_snapshot_free(snapshot);
	pthread_join(feeder->thread, NULL);
	close(feeder->stop_fds[READ_END]);
	close(feeder->snapshot_fds[READ_END]);
	*error = feeder->error;
	return feeder->result;
}

static struct top_choice choice_of(const struct screen *screen)
{
	return (struct top_choice){ screen->order, *screen->filter ? screen->filter : NULL,
				    screen->function };
}

static size_t page_rows(void)
{
	return (size_t)MAX(LINES - LINES_ABOVE - LINES_BELOW - 1, 1);
}

static void put_line(int row, attr_t attributes, struct text line)
{
	char safe[LOG_LINE_BYTES];
	const size_t length = display_copy(line, safe, sizeof(safe));
	const struct text shown = display_head((struct text){ safe, length }, (size_t)COLS);

	mvaddnstr(row, 0, shown.bytes, (int)shown.length);
	mvchgat(row, 0, -1, attributes, 0, NULL);
}

static void draw_rows(struct screen *screen, struct text rest)
{
	size_t count = 0;

	for (struct text lines = rest; lines.length; text_cut(&lines, '\n'))
		count++;
	screen->selected = MIN(screen->selected, MAX(count, 1) - 1);
	screen->first_shown = MIN(screen->first_shown, screen->selected);
	if (screen->selected >= screen->first_shown + page_rows())
		screen->first_shown = screen->selected + 1 - page_rows();
	for (size_t i = 0; i < MIN(count, screen->first_shown + page_rows()); i++) {
		const struct text line = text_cut(&rest, '\n');

		if (i >= screen->first_shown)
			put_line(LINES_ABOVE + 1 + (int)(i - screen->first_shown),
				 i == screen->selected ? A_REVERSE : A_NORMAL, line);
	}
}

static void draw_snapshot(struct screen *screen)
{
	const struct top_choice choice = choice_of(screen);
	struct text rest, warnings = buffer_text(&screen->snapshot->warnings);
	char *bytes;
	FILE *stream = open_memstream(&bytes, &rest.length);

	if (!stream)
		memory_exhausted();
	snapshot_text_print_heading(screen->snapshot, screen->event, stream);
	snapshot_text_print(screen->snapshot, &choice, SIZE_MAX, (size_t)COLS, stream);
	if (fclose(stream))
		memory_exhausted();
	rest.bytes = bytes;
	put_line(0, A_BOLD, text_cut(&rest, '\n'));
	put_line(LINES_ABOVE, A_BOLD, text_cut(&rest, '\n'));
	draw_rows(screen, rest);
	put_line(LINES - LINES_BELOW, A_DIM, text_cut(&warnings, '\n'));
	free(bytes);
}

static void draw(struct screen *screen)
{
	struct buffer state = { 0 };

	erase();
	if (screen->snapshot)
		draw_snapshot(screen);
	else
		put_line(0, A_BOLD, TEXT("sampling..."));
	buffer_printf(&state, "%ssorted by %s", screen->paused ? "PAUSED; " : "",
		      top_order_names[screen->order]);
	if (*screen->filter || screen->edits_filter)
		buffer_printf(&state, "; filter: %s%s", screen->filter,
			      screen->edits_filter ? "_" : "");
	put_line(1, A_NORMAL, buffer_text(&state));
	put_line(LINES - 1, A_REVERSE,
		 screen->edits_filter ? TEXT("type a part of a name   Enter keep   Esc clear") :
		 screen->function     ? TEXT("Esc back   p pause   q quit") :
					TEXT("Enter callers   s sort   / filter   p pause   q quit"));
	refresh();
	buffer_free(&state);
}

static void edit_filter(struct screen *screen, int key)
{
	size_t length = strlen(screen->filter);

	if (key == ESCAPE)
		length = 0;
	else if (key == KEY_BACKSPACE || key == '\b' || key == 0x7f)
		length -= length > 0;
	else if (key >= ' ' && key <= UCHAR_MAX && length + 1 < sizeof(screen->filter))
		screen->filter[length++] = (char)key;
	screen->filter[length] = '\0';
	screen->edits_filter = key != ESCAPE && key != '\n' && key != KEY_ENTER;
	screen->selected = 0;
}

static void open_callers(struct screen *screen)
{
	const struct top_choice choice = choice_of(screen);
	uint32_t *ids;
	size_t count;

	if (!screen->snapshot || screen->function)
		return;
	ids = snapshot_text_choose(screen->snapshot, &choice, &count);
	if (screen->selected < count) {
		screen->function = text_duplicate(
			snapshot_text_function(screen->snapshot, ids[screen->selected]));
		screen->selected_function = screen->selected;
		screen->selected = 0;
	}
	free(ids);
}

static void go_back(struct screen *screen)
{
	if (!screen->function)
		screen->filter[0] = '\0';
	screen->selected = screen->function ? screen->selected_function : 0;
	free(screen->function);
	screen->function = NULL;
}

static void handle_key(struct screen *screen, int key)
{
	if (key == KEY_DOWN || key == 'j' || key == KEY_NPAGE)
		screen->selected += key == KEY_NPAGE ? page_rows() : 1;
	else if (key == KEY_UP || key == 'k' || key == KEY_PPAGE)
		screen->selected -= MIN(screen->selected, key == KEY_PPAGE ? page_rows() : 1);
	else if (key == KEY_HOME || key == KEY_END)
		screen->selected = key == KEY_HOME ? 0 : INT_MAX;
	else if (key == '\n' || key == KEY_ENTER || key == KEY_RIGHT)
		open_callers(screen);
	else if (key == ESCAPE || key == KEY_LEFT)
		go_back(screen);
	else if (key == 'p' || key == ' ')
		screen->paused = !screen->paused;
	else if (key == 's' && !screen->function)
		screen->order = (screen->order + 1) % ORDER_COUNT;
	else if (key == '/' && !screen->function)
		screen->edits_filter = true;
}

/* False for q, and for a terminal that has hung up. */
static bool read_keys(struct screen *screen)
{
	for (int key; (key = getch()) != ERR;) {
		if (screen->edits_filter)
			edit_filter(screen, key);
		else if (key == 'q')
			return false;
		else
			handle_key(screen, key);
	}
	return isatty(STDIN_FILENO);
}

static void run_loop(struct screen *screen, const struct feeder *feeder, int signal_fd)
{
	struct wakeups wakeups;

	do {
		struct top_snapshot *snapshot;

		draw(screen);
		wakeups_clear(&wakeups);
		wakeups_on(&wakeups, STDIN_FILENO);
		wakeups_on(&wakeups, signal_fd);
		wakeups_on(&wakeups, feeder->snapshot_fds[READ_END]);
		wakeups_wait(&wakeups);
		if (!read_keys(screen))
			return;
		if (!wakeups_fired(&wakeups, feeder->snapshot_fds[READ_END]))
			continue;
		if (!(snapshot = receive(feeder)))
			return;
		if (screen->paused && screen->snapshot) {
			top_snapshot_free(snapshot);
		} else {
			top_snapshot_free(screen->snapshot);
			screen->snapshot = snapshot;
		}
	} while (!wakeups_fired(&wakeups, signal_fd));
}

int screen_run(struct top_sampler *sampler, int signal_fd, struct error *error)
{
	const struct top_plan *plan = sampler->plan;
	struct screen screen = { plan->event, .order = plan->choice.order };
	struct feeder feeder = { .sampler = sampler };
	SCREEN *terminal;
	int result;

	setlocale(LC_CTYPE, "");
	terminal = newterm(NULL, stdout, stdin);
	if (!terminal)
		return error_set(
			error, "ncurses does not know the terminal '%s'; set TERM, or use --plain",
			getenv("TERM"));
	cbreak();
	noecho();
	keypad(stdscr, TRUE);
	nodelay(stdscr, TRUE);
	set_escdelay(ESCAPE_DELAY_MS);
	curs_set(0);
	text_copy(text_of(plan->choice.filter), screen.filter, sizeof(screen.filter));
	if (plan->choice.function)
		screen.function = text_duplicate(text_of(plan->choice.function));

	log_redirect(keep_log_line);
	result = start_feeder(&feeder, error);
	if (result == 0)
		run_loop(&screen, &feeder, signal_fd);
	endwin();
	delscreen(terminal);
	if (result == 0)
		result = stop_feeder(&feeder, error);
	log_redirect(NULL);
	log_warnings(text_of(last_logged));

	/* What was last on the screen stays in the terminal. */
	if (screen.snapshot) {
		const struct top_choice choice = choice_of(&screen);

		snapshot_text_print_heading(screen.snapshot, plan->event, stdout);
		snapshot_text_print(screen.snapshot, &choice, (size_t)plan->limit ?: SIZE_MAX, 0,
				    stdout);
	}
	top_snapshot_free(screen.snapshot);
	free(screen.function);
	return result;
}
