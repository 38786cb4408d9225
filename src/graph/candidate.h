/* A value that seemed a fault in the scan, on its way through the sorters. */
#ifndef GRAPH_CANDIDATE_H
#define GRAPH_CANDIDATE_H

#include "document/id_key.h"
#include "exec/sorter.h"
#include "graph/row.h"

struct fault_candidate {
    uint32_t row;
    uint32_t dbref;         /* DBREF_NONE if any of the row's targets may have the value */
    uint16_t prefix_length; /* of the text before its key */
    bool is_text_on_purpose;
    bool is_kept;
    struct ref_fault fault;
};

/* Candidates go by row, and then by one of these. */
enum candidate_order { CANDIDATES_BY_VALUE, CANDIDATES_BY_TARGET, CANDIDATES_BY_DOCUMENT };

/* One thread's buffers. Start it as all zeros. */
struct candidate_writer {
    struct id_key id_key;
    struct buffer key;
    struct buffer record;
};

void candidate_writer_free(struct candidate_writer *writer);

/* Adds a record whose value candidate_take reads. */
bool candidate_sort(struct candidate_writer *writer, struct sorter *sorter,
                    enum candidate_order order, const struct fault_candidate *candidate,
                    struct failure *failure);

/* Takes a candidate off the start of some bytes, into which it then points. */
struct fault_candidate candidate_take(struct span *bytes);

/* Whether a row's value that spells this ObjectId could still be among the examples. */
bool candidate_may_rank(struct candidate_writer *writer, const struct examples *examples,
                        uint32_t row, const struct join_key *id);

/* Adds the candidate to the examples, if it is among the first by value. */
void candidate_offer(struct candidate_writer *writer, struct examples *examples,
                     const struct fault_candidate *candidate);

#endif
