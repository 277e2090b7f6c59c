/* A model is its fields, checked and copied into one allocation. */
#ifndef CUBICA_MODEL_MODEL_H
#define CUBICA_MODEL_MODEL_H

#include "cubica/model.h"
#include "room/room.h"

enum { MOST_FIELDS = 32 };

struct cubica_model {
    int channels, components;
    int field_count;
    cubica_field fields[MOST_FIELDS];
};

/* Fields that point to values which the job still holds. */
typedef struct {
    int count;
    cubica_field fields[MOST_FIELDS];
} field_list;

/* Type and rank follow from the name. `shape` has that many extents; nothing is added if there are no values.
 */
void cubica_add_field(field_list *list, const char *name, const void *values, const int64_t *shape);
void cubica_add_integer(job *job, field_list *list, const char *name, int64_t value);

/* Must be the job's last act, as the job does not own the model. */
cubica_model *cubica_pack_model(job *job, const cubica_field *fields, int count);

/* A field's values, or null if the model does not have it. */
const void *cubica_model_values(const cubica_model *model, const char *name);

/* Has null filters for an instantaneous model. */
room_filters cubica_room_filters(const cubica_model *model);

#endif
