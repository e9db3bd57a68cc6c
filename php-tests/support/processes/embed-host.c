/*
 * Serves requests on several threads of one process, as FrankenPHP does. It needs a thread-safe libphp.
 *
 *     embed-host THREADS REQUESTS_PER_THREAD [-d NAME=VALUE]... SCRIPT [ARGUMENT]...
 *
 * Each line of standard input is a request: a run of SCRIPT, with the line as the last of $argv. Its output is
 * printed when it is over, with a NUL after it. A thread that has served REQUESTS_PER_THREAD ends, and a new one
 * takes its place; 0 means never. The host ends with its input.
 */

#define _GNU_SOURCE
#include <pthread.h>
#include <sapi/embed/php_embed.h>

static char **script_and_arguments;
static int argument_count;
static long requests_per_thread;
static __thread FILE *response;

static size_t write_output(const char *text, size_t length)
{
    return fwrite(text, 1, length, response ? response : stderr);
}

static void serve(char *line)
{
    char *argv[argument_count + 1], *output;
    size_t length;
    zend_file_handle script;

    memcpy(argv, script_and_arguments, argument_count * sizeof *argv);
    argv[argument_count] = line;
    response = open_memstream(&output, &length);
    SG(request_info).argc = argument_count + 1;
    SG(request_info).argv = argv;
    if (php_request_startup() == FAILURE) {
        abort();
    }
    zend_stream_init_filename(&script, argv[0]);
    zend_first_try {
        php_execute_script(&script);
    } zend_end_try();
    zend_destroy_file_handle(&script);
    php_request_shutdown(NULL);

    fclose(response);
    response = NULL;
    fwrite(output, 1, length + 1, stdout);
    fflush(stdout);
    free(output);
}

/* Returns NULL at the end of the input. */
static void *run_php_thread(void *more)
{
    char *line = NULL;
    size_t capacity = 0;

    pthread_setname_np(pthread_self(), "php");
    ts_resource(0);
    for (long served = 0; requests_per_thread == 0 || served < requests_per_thread; served++) {
        if (getline(&line, &capacity, stdin) < 0) {
            more = NULL;
            break;
        }
        line[strcspn(line, "\n")] = '\0';
        serve(line);
    }
    free(line);
    ts_free_thread();
    return more;
}

static pthread_t start(void *(*run)(void *))
{
    pthread_t thread;

    if (pthread_create(&thread, NULL, run, "more") != 0) {
        abort();
    }
    return thread;
}

static void *keep_one_php_thread(void *more)
{
    while (more) {
        pthread_join(start(run_php_thread), &more);
    }
    return NULL;
}

int main(int argc, char **argv)
{
    char *ini;
    size_t ini_length;
    int next = 3, threads = argc > next ? atoi(argv[1]) : 0;

    if (threads < 1) {
        fputs("usage: embed-host THREADS REQUESTS_PER_THREAD [-d NAME=VALUE]... SCRIPT [ARGUMENT]...\n", stderr);
        return 2;
    }
    requests_per_thread = atol(argv[2]);
    FILE *settings = open_memstream(&ini, &ini_length);
    fputs("register_argc_argv=1\nmax_execution_time=0\n", settings);
    for (; next + 2 < argc && strcmp(argv[next], "-d") == 0; next += 2) {
        fprintf(settings, "%s\n", argv[next + 1]);
    }
    fclose(settings);
    script_and_arguments = argv + next;
    argument_count = argc - next;

    signal(SIGPIPE, SIG_IGN);
    php_tsrm_startup();
    sapi_startup(&php_embed_module);
    php_embed_module.ub_write = write_output;
    php_embed_module.ini_entries = ini;
    if (php_embed_module.startup(&php_embed_module) == FAILURE) {
        return 1;
    }

    pthread_t keepers[threads];
    for (int index = 0; index < threads; index++) {
        keepers[index] = start(keep_one_php_thread);
    }
    for (int index = 0; index < threads; index++) {
        pthread_join(keepers[index], NULL);
    }
    php_module_shutdown();
    sapi_shutdown();
    tsrm_shutdown();
    free(ini);
    return 0;
}
