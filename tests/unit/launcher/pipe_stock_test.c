#include "services/launcher/acp/pipe_stock.h"
#include "tests/unit/unit.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

static struct event_base *loop;
static pipe_stock_t *stock;

static int open_stock(UNUSED void **state)
{
    loop = event_base_new();
    stock = pipe_stock_new(loop);
    return 0;
}

static int close_stock(UNUSED void **state)
{
    pipe_stock_destroy(&stock);
    event_base_free(loop);
    return 0;
}

/* Sends a word through a pipe from the stock, as a child would. Returns the pipe's identity. */
static ino_t use_a_pipe(int *reading_end)
{
    int ends[2];
    char word[8];
    struct stat facts;
    assert_true(pipe_stock_take(stock, ends));
    assert_int_equal(fstat(ends[1], &facts), 0);
    assert_int_equal(fcntl(ends[1], F_GETFD), FD_CLOEXEC);
    assert_int_equal(fcntl(ends[1], F_GETFL) & (O_NONBLOCK | O_ACCMODE), O_WRONLY);
    assert_int_equal(read(ends[0], word, sizeof word), -1);
    assert_int_equal(errno, EAGAIN);

    assert_int_equal(write(ends[1], "hi", 2), 2);
    fcntl(ends[1], F_SETFL, O_NONBLOCK); /* as Node.js does, and its successor must not find */
    close(ends[1]);
    assert_int_equal(read(ends[0], word, sizeof word), 2);
    assert_int_equal(read(ends[0], word, sizeof word), 0);
    pipe_stock_return(stock, ends[0]);
    *reading_end = ends[0];
    return facts.st_ino;
}

static void a_pipe_that_has_ended_serves_again_as_new(UNUSED void **state)
{
    int reading_end = -1;
    ino_t first = use_a_pipe(&reading_end);
    assert_int_equal(use_a_pipe(&reading_end), first);
}

static void a_pipe_that_a_child_resized_does_not_serve_again(UNUSED void **state)
{
    int ends[2];
    assert_true(pipe_stock_take(stock, ends));
    assert_true(fcntl(ends[1], F_SETPIPE_SZ, 1) > 0);
    close(ends[1]);
    pipe_stock_return(stock, ends[0]);
    assert_int_equal(fcntl(ends[0], F_GETFD), -1);
}

static void an_idle_stock_is_closed(UNUSED void **state)
{
    int reading_end = -1;
    use_a_pipe(&reading_end);
    assert_int_equal(fcntl(reading_end, F_GETFD), FD_CLOEXEC);
    event_base_dispatch(loop);
    assert_int_equal(fcntl(reading_end, F_GETFD), -1);
}

#define WITH_STOCK(test) cmocka_unit_test_setup_teardown(test, open_stock, close_stock)

int main(void)
{
    const struct CMUnitTest tests[] = {
        WITH_STOCK(a_pipe_that_has_ended_serves_again_as_new),
        WITH_STOCK(a_pipe_that_a_child_resized_does_not_serve_again),
        WITH_STOCK(an_idle_stock_is_closed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
