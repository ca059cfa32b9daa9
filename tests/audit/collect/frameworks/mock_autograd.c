/* What the collector uses of libtorch_cpu.so: a thread with autograd's name, and its pass's number.
 */
#include <pthread.h>
#include <semaphore.h>
#include <sys/prctl.h>

int current_pass(void) __asm__("_ZN5torch8autograd25get_current_graph_task_idEv");

/* Runs the function on that thread as a part of the pass, and waits for its result. */
int run_pass(int number, int (*function)(void));

static sem_t begun, ended;
static int pass, result;
static int (*work)(void);

int current_pass(void)
{
    return pass;
}

static void *serve(void *unused)
{
    prctl(PR_SET_NAME, "pt_autograd_0");
    while (sem_wait(&begun) == 0) {
        result = work();
        sem_post(&ended);
    }
    return unused;
}

int run_pass(int number, int (*function)(void))
{
    pthread_t thread;
    if (!work && (sem_init(&begun, 0, 0) || sem_init(&ended, 0, 0) ||
                  pthread_create(&thread, NULL, serve, NULL)))
        return -1;
    pass = number;
    work = function;
    return sem_post(&begun) || sem_wait(&ended) ? -1 : result;
}
