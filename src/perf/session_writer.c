#include "perf/session_writer.h"

#include <fcntl.h>
#include <sys/mman.h>

#include "profile/event.h"
#include "sys/files.h"

void session_writer_init(struct session_writer *writer, struct session *session,
			 struct symbols *symbols, unsigned columns)
{
	*writer = (struct session_writer){ .session = session, .symbols = symbols };

	/* The seven plain columns do not name the event. */
	if (event_is_several(text_of(session->event)))
		columns |= COLUMNS_STACK;
	writer_init(&writer->rows, NULL, columns);
	writer->rows.files.date = session->date;
}

int session_writer_add(struct session_writer *writer, const struct sample *row, struct error *error)
{
	return writer->rows.out ? writer_add(&writer->rows, row, error) : 0;
}

void session_writer_add_messages(struct session_writer *writer, struct text lines)
{
	if (writer->rows.out)
		buffer_append(&writer->rows.pending, lines);
}

int session_writer_read(struct session_writer *writer, const struct script_plan *script,
			const struct sink *sink, struct error *error)
{
	struct script_plan plan = *script;

	plan.names.symbols = writer->symbols;
	plan.names.own = true;
	return script_read(&plan, writer->session, sink, error);
}

static int finish_rows(struct session_writer *writer, int result, struct error *error)
{
	struct error later;

	writer->session->samples = writer->rows.rows;
	file_messages_add_rest(&writer->rows.files, writer->symbols, &writer->rows.pending);
	return writer_finish(&writer->rows, result < 0 ? &later : error) < 0 ? -1 : result;
}

void session_writer_begin(struct session_writer *writer, FILE *out, const char *path)
{
	writer->rows.out = out;
	writer->path = path;
	session_write_head(writer->session, &writer->rows.pending);
}

int session_writer_end(struct session_writer *writer, int result, struct error *error)
{
	FILE *out = writer->rows.out;
	struct error later;

	if (!out)
		return result;
	result = finish_rows(writer, result, error);
	if (result < 0 && !writer->session->failure)
		writer->session->failure = text_duplicate(text_of(error->message));
	session_write_tail(writer->session, clock_date(clock_wall_ns()).string, &writer->tail);
	fputs(buffer_string(&writer->tail), out);
	session_writer_free(writer);
	return file_finish(out, writer->path, result < 0 ? &later : error) < 0 ? -1 : result;
}

static int map_rows(struct session_writer *writer, struct error *error)
{
	FILE *stream = writer->rows.out;
	off_t size = fflush(stream) == 0 && !ferror(stream) ? ftello(stream) : -1;
	void *bytes = NULL;

	if (size > 0)
		bytes = mmap(NULL, (size_t)size, PROT_READ, MAP_PRIVATE, fileno(stream), 0);
	if (size < 0 || bytes == MAP_FAILED)
		return error_errno(error, "cannot write the rows to a temporary file");
	writer->mapped_rows = (struct text){ bytes, (size_t)size };
	return 0;
}

int session_writer_begin_spool(struct session_writer *writer, const char *beside,
			       struct error *error)
{
	struct unnamed_file spool = { 0 };

	if (unnamed_file_create(&spool, beside, error) < 0)
		return -1;
	writer->rows.out = fdopen(spool.fd, "w");
	if (!writer->rows.out)
		memory_exhausted();
	return 0;
}

int session_writer_end_spool(struct session_writer *writer, int result, struct error *error)
{
	struct error later;

	result = finish_rows(writer, result, error);
	if (map_rows(writer, result < 0 ? &later : error) < 0)
		result = -1;
	fclose(writer->rows.out);
	writer->rows.out = NULL;
	return result;
}

void session_writer_assemble(struct session_writer *writer, struct text before, struct text after,
			     const char *end_date, struct text parts[SESSION_PARTS])
{
	session_write_head(writer->session, &writer->head);
	buffer_append(&writer->head, before);
	buffer_append(&writer->tail, after);
	session_write_tail(writer->session, end_date, &writer->tail);
	parts[SESSION_HEAD] = buffer_text(&writer->head);
	parts[SESSION_ROWS] = writer->mapped_rows;
	parts[SESSION_TAIL] = buffer_text(&writer->tail);
}

void session_writer_free(struct session_writer *writer)
{
	if (writer->mapped_rows.length)
		munmap((void *)writer->mapped_rows.bytes, writer->mapped_rows.length);
	writer->mapped_rows = TEXT("");
	buffer_free(&writer->head);
	buffer_free(&writer->tail);
}

void session_writer_describe_gaps(const struct session_writer *writer, struct buffer *lines)
{
	session_describe_size_limit(writer->session, lines);
	symbols_describe_gaps(writer->symbols, lines);
	stack_faults_describe(&writer->session->stack_faults, lines);
}
