#include "sys/buffer.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

const char *buffer_string(struct buffer *buffer)
{
	*buffer_reserve(buffer, 0) = '\0';
	return buffer->bytes;
}

void buffer_printf(struct buffer *buffer, const char *format, ...)
{
	size_t reserved = 128;

	for (;;) {
		va_list arguments;
		int length;

		va_start(arguments, format);
		length = vsnprintf(buffer_reserve(buffer, reserved), reserved + 1, format,
				   arguments);
		va_end(arguments);
		if (length < 0)
			memory_exhausted();
		if ((size_t)length <= reserved) {
			buffer->length += (size_t)length;
			return;
		}
		reserved = (size_t)length;
	}
}

void buffer_free(struct buffer *buffer)
{
	free(buffer->bytes);
	*buffer = (struct buffer){ 0 };
}
