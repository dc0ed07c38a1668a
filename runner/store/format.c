// SQLite keeps a CREATE statement's text, so the comments within it document the file for its users.
#include "store/format.h"

#include "base/memory.h"
#include "store/table.h"

#include <sys/param.h>

#define COMMENT_COLUMN 40

static const char *const sql_types[] = {
    [COLUMN_ID] = "INTEGER PRIMARY KEY",
    [COLUMN_REFERENCE] = "INTEGER",
    [COLUMN_INTEGER] = "INTEGER",
    [COLUMN_FLAG] = "INTEGER",
    [COLUMN_REAL] = "REAL",
    [COLUMN_TEXT] = "TEXT",
    [COLUMN_WORD] = "TEXT",
    [COLUMN_ANALYSES] = "TEXT",
};

static void print_comment(FILE *out, const struct sql_column *column, int indent) {
    if (!column->comment && !column->word_count) return;
    fprintf(out, "%*s-- ", indent, "");
    for (size_t index = 0; index < column->word_count; index++) {
        const char *separator = index + 1 == column->word_count ? " or " : ", ";
        fprintf(out, "%s'%s'", index ? separator : "", column->words[index]);
    }
    if (column->comment) fprintf(out, "%s%s", column->word_count ? "; " : "", column->comment);
}

static void print_column(FILE *out, const struct sql_column *column, bool is_last) {
    int width = fprintf(out, "    %s %s", column->name, sql_types[column->type]);
    if (column->null == NULL_NEVER && column->type != COLUMN_ID) width += fprintf(out, " NOT NULL");
    if (column->type == COLUMN_REFERENCE)
        width += fprintf(out, " REFERENCES %s", format_tables[column->target].name);
    if (!is_last) width += fprintf(out, ",");
    print_comment(out, column, MAX(COMMENT_COLUMN - width, 1));
    fputc('\n', out);
}

static void print_table(FILE *out, const struct sql_table *table) {
    fprintf(out, "CREATE TABLE %s (\n", table->name);
    if (table->comment) fprintf(out, "    -- %s\n", table->comment);
    for (size_t index = 0; index < table->column_count; index++)
        print_column(out, &table->columns[index], index + 1 == table->column_count && !table->key);
    if (table->key)
        fprintf(out, "    PRIMARY KEY (%s)\n) WITHOUT ROWID;\n", table->key);
    else
        fputs(");\n", out);
}

char *format_schema(void) {
    struct memory_stream sql;
    memory_stream_open(&sql);
    fprintf(sql.file, "BEGIN; PRAGMA application_id = %d; PRAGMA user_version = %d;\n", FORMAT_APPLICATION_ID,
            FORMAT_VERSION);
    for (enum table_id id = 0; id < TABLE_COUNT; id++) print_table(sql.file, &format_tables[id]);
    fprintf(sql.file, "%sCOMMIT", format_views);
    return memory_stream_close(&sql);
}
