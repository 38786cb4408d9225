/* The keys that a server's index has for a document. Where they cannot be told exactly, they err
 * towards being there, and being equal. */
#ifndef CHANGE_INDEX_KEYS_H
#define CHANGE_INDEX_KEYS_H

#include "document/filter.h"

#define INDEX_MAX_FIELDS 32

/* A hash of the key's values. */
struct index_key {
    uint64_t words[2];
};

typedef ARRAY(struct index_key) index_key_array;

/* One for each thread and index. It points into the index's description. */
struct index_keys {
    struct span fields[INDEX_MAX_FIELDS];
    size_t field_count;
    bool is_sparse;
    struct filter filter;
    bool has_loose_filter; /* it lets in documents that the server's may not */
    bool ignores_case;
    bool ignores_punctuation;
    bool ignores_leading_zeros;
    struct buffer bytes;
};

/* Whether a description, as listIndexes gives it, is of an index that rejects equal keys. That of
 * _id counts only under a collation, since otherwise its equal keys are twins. */
bool index_keys_are_unique(struct span index);

/* For such an index. */
void index_keys_start(struct index_keys *keys, struct span index);

/* Fills `out` with the document's keys, in its order, repeats too. */
void index_keys_list(struct index_keys *keys, struct span document, index_key_array *out);

void index_keys_free(struct index_keys *keys);

#endif
