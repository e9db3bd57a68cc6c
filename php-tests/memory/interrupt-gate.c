/*
 * A PHP extension for the tests, which decides where distlock's interrupt arrives. Load it after distlock,
 * with USE_ZEND_ALLOC=0.
 *
 * interrupt_gate_close()        withholds every interrupt from distlock.
 * interrupt_gate_open(N, HOW)   lets them through again, and raises one at the Nth event from now:
 *     "before"      each instruction is an event, and the interrupt comes before it, as at an exit of the JIT;
 *     "next check"  the same, but the interrupt comes at PHP's next check;
 *     "allocation"  each allocation or release of memory is an event, which also works in compiled code.
 * interrupt_gate_finish()       opens it at once, and returns how many events were left.
 * interrupt_gate_blocks()       counts the blocks of memory that are allocated.
 *
 * Handlers for instructions turn the JIT off, so they are set only if INTERRUPT_GATE_STEPS is.
 */
#include "php.h"

static void (*next_handler)(zend_execute_data *);
static void *(*real_malloc)(size_t);
static void (*real_free)(void *);
static void *(*real_realloc)(void *, size_t);

static bool is_closed;
static char how;
static zend_long events_left, blocks;

static void interrupted(zend_execute_data *frame)
{
    /* Valgrind switches threads after a fixed number of steps. Without a few more each time, every interrupt
     * could meet a loop at the same instruction. */
    for (volatile int steps = rand() % 64; steps > 0; steps--) {
    }
    if (!is_closed) {
        next_handler(frame);
    }
}

static void open_and_raise(void)
{
    is_closed = false;
    events_left = 0;
    *(volatile bool *) &EG(vm_interrupt) = true;
}

static bool count_event(void)
{
    if (events_left == 0 || --events_left > 0) {
        return false;
    }
    open_and_raise();
    return true;
}

static int on_instruction(zend_execute_data *frame)
{
    return how != 'a' && count_event() && how == 'b' ? ZEND_USER_OPCODE_ENTER : ZEND_USER_OPCODE_DISPATCH;
}

static void count_blocks(int change)
{
    blocks += change;
    if (how == 'a') {
        count_event();
    }
}

static void *on_malloc(size_t size)
{
    count_blocks(1);
    return real_malloc(size);
}

static void on_free(void *block)
{
    count_blocks(block ? -1 : 0);
    real_free(block);
}

static void *on_realloc(void *block, size_t size)
{
    count_blocks(block ? 0 : 1);
    return real_realloc(block, size);
}

PHP_FUNCTION(interrupt_gate_close)
{
    is_closed = true;
}

PHP_FUNCTION(interrupt_gate_open)
{
    zend_long events;
    zend_string *name;
    if (zend_parse_parameters(ZEND_NUM_ARGS(), "lS", &events, &name) == SUCCESS) {
        how = ZSTR_VAL(name)[0];
        events_left = events;
    }
}

PHP_FUNCTION(interrupt_gate_finish)
{
    RETVAL_LONG(events_left);
    open_and_raise();
}

PHP_FUNCTION(interrupt_gate_blocks)
{
    RETURN_LONG(blocks);
}

ZEND_BEGIN_ARG_INFO_EX(no_parameters, 0, 0, 0)
ZEND_END_ARG_INFO()

ZEND_BEGIN_ARG_INFO_EX(open_parameters, 0, 0, 2)
    ZEND_ARG_INFO(0, events)
    ZEND_ARG_INFO(0, how)
ZEND_END_ARG_INFO()

static const zend_function_entry functions[] = {
    PHP_FE(interrupt_gate_close, no_parameters)
    PHP_FE(interrupt_gate_open, open_parameters)
    PHP_FE(interrupt_gate_finish, no_parameters)
    PHP_FE(interrupt_gate_blocks, no_parameters)
    PHP_FE_END
};

static PHP_MINIT_FUNCTION(interrupt_gate)
{
    next_handler = zend_interrupt_function;
    zend_interrupt_function = interrupted;
    for (int opcode = 0; getenv("INTERRUPT_GATE_STEPS") && opcode <= ZEND_VM_LAST_OPCODE; opcode++) {
        if (zend_get_opcode_name(opcode) && opcode != ZEND_HANDLE_EXCEPTION && opcode != ZEND_OP_DATA) {
            zend_set_user_opcode_handler(opcode, on_instruction);
        }
    }
    return SUCCESS;
}

static PHP_RINIT_FUNCTION(interrupt_gate)
{
    zend_mm_get_custom_handlers(zend_mm_get_heap(), &real_malloc, &real_free, &real_realloc);
    zend_mm_set_custom_handlers(zend_mm_get_heap(), on_malloc, on_free, on_realloc);
    return SUCCESS;
}

static PHP_RSHUTDOWN_FUNCTION(interrupt_gate)
{
    zend_mm_set_custom_handlers(zend_mm_get_heap(), real_malloc, real_free, real_realloc);
    return SUCCESS;
}

zend_module_entry interrupt_gate_module_entry = {
    STANDARD_MODULE_HEADER, "interrupt_gate", functions, PHP_MINIT(interrupt_gate), NULL,
    PHP_RINIT(interrupt_gate), PHP_RSHUTDOWN(interrupt_gate), NULL, NULL, STANDARD_MODULE_PROPERTIES
};

ZEND_GET_MODULE(interrupt_gate)
