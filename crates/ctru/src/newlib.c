/* The size of newlib's per-thread state, and how it starts, are known only to its headers. */

#include <stdalign.h>
#include <string.h>
#include <sys/reent.h>

const size_t leveret_state_size = sizeof(struct _reent);
const size_t leveret_state_alignment = alignof(struct _reent);

void leveret_init_state(struct _reent *state)
{
    _REENT_INIT_PTR(state);
    state->_stdin = _impure_ptr->_stdin;
    state->_stdout = _impure_ptr->_stdout;
    state->_stderr = _impure_ptr->_stderr;
}

void leveret_reclaim_state(struct _reent *state)
{
    /* It would close the standard streams, which the other threads still use. */
    state->__cleanup = NULL;
    _reclaim_reent(state);
}
