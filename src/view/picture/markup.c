#include "view/picture/markup.h"

#include "ui/display.h"
#include "view/picture/assets.h"

void markup_append_safe(struct buffer *out, struct text safe)
{
	static const char *const entities[256] = {
		['<'] = "&lt;", ['>'] = "&gt;", ['&'] = "&amp;", ['"'] = "&quot;", ['\''] = "&#39;",
	};

	for (size_t i = 0; i < safe.length; i++) {
		const char *entity = entities[(unsigned char)safe.bytes[i]];

		if (entity)
			buffer_append(out, text_of(entity));
		else
			buffer_append_byte(out, safe.bytes[i]);
	}
}

void markup_append(struct buffer *out, struct text text)
{
	struct buffer safe = { 0 };

	display_append(&safe, text);
	markup_append_safe(out, buffer_text(&safe));
	buffer_free(&safe);
}

void markup_print(FILE *out, struct text text)
{
	struct buffer escaped = { 0 };

	markup_append(&escaped, text);
	fputs(buffer_string(&escaped), out);
	buffer_free(&escaped);
}

void page_begin(FILE *out, struct text title, const char *style)
{
	/* The policy is a second line of defence: whatever a name holds, nothing is fetched. */
	fputs("<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
	      "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
	      "script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src data:\">\n"
	      "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
	      "<meta name=\"generator\" content=\"" PACKAGE_STRING "\">\n"
	      "<link rel=\"icon\" href=\"data:,\">\n<title>",
	      out);
	markup_print(out, title);
	fprintf(out, "</title>\n<script>\n%s</script>\n<style>\n%s%s</style>\n</head>\n<body>\n",
		asset_page_script, asset_page_style, style);
}

void page_end(FILE *out)
{
	/* share/page/cut_off.js looks for it. */
	fputs("<template id=\"end\"></template>\n</body>\n</html>\n", out);
}
