/* What the CSV files of the API accuracy checker and the free benchmark have in common. */
#ifndef TD_CHECK_FILE_H
#define TD_CHECK_FILE_H
#include "loaders/formats/cells.h"

enum { TD_MOST_CHECK_COLUMNS = 24 };

/* One column, under the names that PyTorch's and MindSpore's tools give it. */
typedef struct td_check_column {
    const char *name, *other_name;
} td_check_column;

typedef struct td_check_layout {
    const td_check_column *columns;
    int count, required; /* the first `required` columns must be in the header */
    int least_width;     /* as in td_table */
    td_header_test *is_header;
    int (*read_row)(void *file);
} td_check_layout;

typedef struct td_check_file {
    td_task *task;
    const td_check_layout *layout;
    td_table table;
    int columns[TD_MOST_CHECK_COLUMNS];
    td_buffer op, shape, extra;
} td_check_file;

/* A call as the checkers name it. Each part may be TD_NO_TEXT. */
typedef struct td_checked_call {
    td_text api, direction;
} td_checked_call;

/* The rank and step that the nearest folders called rank<N> and step<N> give, if there are any. */
void td_check_place(td_text path, int64_t *rank, int64_t *step);
/* Calls the layout's read_row, with a td_check_file, for each row. */
int td_check_file_load(td_task *task, const td_check_layout *layout);

/* Each takes an index into the layout's columns. A blank cell is TD_NO_TEXT, or NULL. */
td_text td_check_text(const td_check_file *file, int column);
int td_check_shape(td_check_file *file, int column, td_field *shape);
int td_check_real(td_check_file *file, int column, td_field *real);

/* Splits "Torch.exp.0.forward.output.0", or any start of it. */
td_checked_call td_checked_call_of(td_text name);

/* Every row begins with these, and ends with `extra`. */
enum { TD_CHECK_OP, TD_CHECK_API, TD_CHECK_DIRECTION, TD_CHECK_OWN };
/* Fills in those fields, and emits the row unless a filter drops it. */
int td_check_emit(td_check_file *file, td_table_id table, int64_t rank, int64_t step,
                  td_checked_call call, td_field *fields, size_t count);

#endif
