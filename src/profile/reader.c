#include "profile/reader.h"

#include "profile/blindness.h"
#include "profile/cycle_figures.h"
#include "profile/event.h"
#include "profile/watched_time.h"

struct reader {
	struct lines *lines;
	struct session_list *sessions;
	const struct sink *sink;
	struct row_parser *rows;
	bool rows_since_heading;
	bool has_content;
};

bool reader_recognises(struct text line)
{
	struct row_parser rows = { 0 };
	struct sample sample;
	struct text date, body;
	bool recognised;

	row_expect_plain(&rows);
	recognised = message_split(line, &date, &body) || row_expect(&rows, line) ||
		     !row_parse(&rows, line, &sample);
	row_parser_free(&rows);
	return recognised;
}

static int add_blind_span(struct reader *reader, const struct blind_span *span, struct text date,
			  struct text line, struct error *error)
{
	struct dated_span dated;

	if (!dated_span_init(&dated, span, date))
		return lines_reject(reader->lines, line, "is a blind span without usable times",
				    error);
	if (reader->sink->blindness)
		blindness_add(reader->sink->blindness, &dated);
	return 0;
}

/* Unlike a blind span, a piece has the date of its end. */
static int add_watched_piece(struct reader *reader, const struct watched_piece *piece,
			     struct text date, struct text line, struct error *error)
{
	struct blind_span end = { .wall_ns = -1 };
	struct dated_span dated;

	if (piece->span.start_ns < 0 || piece->span.end_ns < piece->span.start_ns ||
	    piece->span.wall_ns < 0 ||
	    __builtin_add_overflow(piece->span.wall_ns, piece->span.end_ns - piece->span.start_ns,
				   &end.wall_ns) ||
	    !dated_span_init(&dated, &end, date))
		return lines_reject(reader->lines, line, "is watched time without usable times",
				    error);
	dated.span = piece->span;
	if (reader->sink->watched)
		watched_time_read_piece(reader->sink->watched, &dated, piece->is_last);
	return 0;
}

static int read_message(struct reader *reader, struct text line, struct error *error)
{
	const struct session *was_open = reader->sessions->open, *session;
	struct file_index *files = &reader->rows->files;
	struct cycle_figures figures;
	struct watched_piece piece = { 0 };
	struct blind_span blind;
	struct text date, body;

	/* Any other line that starts with '#' is a comment. */
	if (!message_split(line, &date, &body))
		return 0;
	reader->has_content = true;
	if (files->symbols && file_index_read(files, body))
		return 0;
	if (message_read(body, &blind_form, &blind))
		return add_blind_span(reader, &blind, date, line, error);
	if (message_read(body, &watched_form, &piece))
		return add_watched_piece(reader, &piece, date, line, error);
	if (message_read(body, &cycle_figures_form, &figures))
		return reader->sink->cycles ?
			       cycle_list_add(reader->sink->cycles, &figures, date, error) :
			       0;
	if (cycle_list_read_times(reader->sink->cycles, body))
		return 0;
	session = session_list_message(reader->sessions, date, body);
	if (reader->sink->watched)
		watched_time_read_date(reader->sink->watched, date, body, session);
	if (session_list_check(reader->sessions, error) < 0)
		return -1;
	if (reader->sessions->open != was_open)
		file_index_clear(files);
	if (reader->sessions->open)
		files->wall_ns = reader->sessions->open->wall_ns;

	/* The next session may be an old one, without a "$" line. */
	if (reader->rows_since_heading && (!reader->sessions->open || !session->samples))
		row_expect_plain(reader->rows);
	if (!session || !reader->sink->message)
		return 0;
	return reader->sink->message(reader->sink->state, session, body, error);
}

static int read_row(struct reader *reader, struct text line, struct sample *sample,
		    struct error *error)
{
	const char *problem = row_parse(reader->rows, line, sample);
	struct session *session;

	if (problem)
		return lines_reject(reader->lines, line, problem, error);
	if (reader->lines->unterminated)
		lines_warn_unterminated(reader->lines);
	reader->has_content = reader->rows_since_heading = true;
	sample->session = session = session_list_current(reader->sessions);
	session->samples++;
	if (!sample->event.length && session->event) {
		sample->event = text_of(session->event);
		if (session->samples == 1)
			session->mixes_events = event_is_several(sample->event);
	}
	return reader->sink->sample ? reader->sink->sample(reader->sink->state, sample, error) : 0;
}

int reader_read(struct lines *lines, struct row_parser *rows, struct session_list *sessions,
		const struct sink *sink, struct error *error)
{
	struct reader reader = { lines, sessions, sink, .rows = rows };
	struct sample sample = { 0 };
	size_t prefetched = 0;
	struct text line;
	int result;

	row_expect_plain(rows);
	file_index_clear(&rows->files);
	while ((result = lines_next(lines, &line, error)) > 0) {
		if (prefetched-- <= 1)
			prefetched = row_prefetch(rows, lines_unread(lines));
		if (line.length && (unsigned char)line.bytes[0] <= ' ')
			line = text_trim(line);
		if (!line.length)
			continue;
		if (line.bytes[0] == '#')
			result = read_message(&reader, line, error);
		else if (line.bytes[0] == '$' && row_expect(rows, line))
			reader.rows_since_heading = false;
		else
			result = read_row(&reader, line, &sample, error);
		if (result == 0 && rows->files.symbols && symbols_are_large(rows->files.symbols))
			result = symbols_trim(rows->files.symbols, lines->name, error);
		if (result < 0)
			break;
	}
	if (sink->watched)
		watched_time_end_input(sink->watched);
	return result < 0 ? -1 : reader.has_content;
}
