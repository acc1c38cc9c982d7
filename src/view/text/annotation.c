#include "view/text/annotation.h"

void annotation_add_cells(const struct annotation *annotation, struct share_of_code amounts,
			  struct table *table)
{
	const struct meter *meter = annotation->meter;
	double share = 100 * (double)amounts.total / (double)MAX(annotation->total, 1);

	if (amounts.total)
		table_printf(table, "%.1f%%", share);
	else
		table_add(table, TEXT(" "));
	table_style(table, share >= 50 ? STYLE_RED : share >= 10 ? STYLE_YELLOW : STYLE_PLAIN);
	table_printf(table, "%s", amounts.total ? meter_format(meter, amounts.total).string : " ");
	table_printf(table, "%s", amounts.self ? meter_format(meter, amounts.self).string : " ");
}

void annotation_add_gap(struct table *table)
{
	for (size_t i = 1; i < table->column_count; i++)
		table_add(table, TEXT(" "));
	table_add(table, TEXT("..."));
	table_style(table, STYLE_DIM);
}
