#include "service/screen.h"

#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <sys/signalfd.h>
#include <termios.h>
#include <unistd.h>

#include "util/file.h"
#include "util/signals.h"
#include "util/text.h"

/* The alternate screen, with no cursor and no wrapping; and back. */
#define ENTER "\033[?1049h\033[?25l\033[?7l"
#define LEAVE "\033[m\033[?7h\033[?25h\033[?1049l"

static struct {
    pid_t owner; /* 0 unless open; a forked child must leave the terminal alone */
    struct termios saved;
    int signals, events;
} screen;

int screen__check(struct error *error)
{
    const char *type = getenv("TERM");

    if (!isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO) || (type && strcmp(type, "dumb") == 0))
        return error__usage(error, "top needs a terminal; in a script, use 'profagg record -d 5s' "
                                   "and then 'profagg report'");
    return 0;
}

static void take_terminal(void)
{
    struct termios raw = screen.saved;

    raw.c_lflag &= ~(ICANON | ECHO);
    raw.c_cc[VMIN] = 1;
    raw.c_cc[VTIME] = 0;
    tcsetattr(STDIN_FILENO, TCSANOW, &raw);
    (void)!write(STDOUT_FILENO, ENTER, strlen(ENTER));
}

static void restore_terminal(void)
{
    if (screen.owner != getpid())
        return;
    (void)!write(STDOUT_FILENO, LEAVE, strlen(LEAVE));
    tcsetattr(STDIN_FILENO, TCSAFLUSH, &screen.saved);
}

static void die(int number)
{
    restore_terminal();
    raise(number);
}

static void catch_fatal_signals(void)
{
    static const int fatal[] = {SIGILL,  SIGTRAP, SIGABRT, SIGBUS,  SIGFPE, SIGUSR1,
                                SIGSEGV, SIGUSR2, SIGALRM, SIGXCPU, SIGSYS, SIGPWR};
    const struct sigaction action = {.sa_handler = die, .sa_flags = SA_RESETHAND};
    struct sigaction old;

    for (size_t i = 0; i < ARRAY_SIZE(fatal); i++)
        if (sigaction(fatal[i], NULL, &old) == 0 && old.sa_handler == SIG_DFL)
            sigaction(fatal[i], &action, NULL);
}

static bool watch(int fd)
{
    struct epoll_event event = {.events = EPOLLIN};

    return epoll_ctl(screen.events, EPOLL_CTL_ADD, fd, &event) == 0;
}

int screen__open(int *fd, struct error *error)
{
    sigset_t set;

    sigemptyset(&set);
    sigaddset(&set, SIGWINCH);
    sigaddset(&set, SIGTSTP);
    sigaddset(&set, SIGCONT);
    sigprocmask(SIG_BLOCK, &set, NULL);
    screen.signals = signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK);
    screen.events = epoll_create1(EPOLL_CLOEXEC);
    if (!watch(screen.signals) || !watch(STDIN_FILENO) ||
        tcgetattr(STDIN_FILENO, &screen.saved) != 0) {
        file__close(&screen.signals);
        file__close(&screen.events);
        return error__errno(error, "cannot use the terminal");
    }
    screen.owner = getpid();
    atexit(restore_terminal);
    catch_fatal_signals();
    take_terminal();
    *fd = screen.events;
    return 0;
}

void screen__close(void)
{
    if (!screen.owner)
        return;
    restore_terminal();
    screen.owner = 0;
    file__close(&screen.signals);
    file__close(&screen.events);
}

struct screen_size screen__size(void)
{
    struct winsize size = {0};

    ioctl(STDOUT_FILENO, TIOCGWINSZ, &size);
    return (struct screen_size){size.ws_col ? size.ws_col : 80, size.ws_row ? size.ws_row : 24};
}

/* Returns once the process has been continued. */
static void suspend(void)
{
    sigset_t set;

    sigemptyset(&set);
    sigaddset(&set, SIGTSTP);
    restore_terminal();
    raise(SIGTSTP);
    sigprocmask(SIG_UNBLOCK, &set, NULL);
    sigprocmask(SIG_BLOCK, &set, NULL);
}

bool screen__read(char *typed, size_t size)
{
    struct pollfd input = {.fd = STDIN_FILENO, .events = POLLIN};
    ssize_t length;

    for (int number; (number = signals__take(screen.signals));) {
        if (number == SIGTSTP)
            suspend();
        if (number != SIGWINCH)
            take_terminal();
    }
    typed[0] = '\0';
    if (poll(&input, 1, 0) <= 0)
        return true;
    length = read(STDIN_FILENO, typed, size - 1);
    if (length > 0)
        typed[length] = '\0';
    return length > 0;
}

/* The key that sends ESC [ or ESC O, and then `rest`. */
static int named_key(const char *rest)
{
    static const struct {
        const char *rest;
        enum key key;
    } keys[] = {
        {"A", KEY_UP},       {"B", KEY_DOWN},       {"C", KEY_RIGHT}, {"D", KEY_LEFT},
        {"5~", KEY_PAGE_UP}, {"6~", KEY_PAGE_DOWN}, {"H", KEY_HOME},  {"1~", KEY_HOME},
        {"7~", KEY_HOME},    {"F", KEY_END},        {"4~", KEY_END},  {"8~", KEY_END},
    };

    for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
        if (text__starts_with(rest, keys[i].rest))
            return keys[i].key;
    return KEY_OTHER;
}

int screen__next_key(const char **typed)
{
    const char *next = *typed, *end;

    if (!*next)
        return KEY_NONE;
    if (*next != KEY_ESCAPE || (next[1] != '[' && next[1] != 'O')) {
        (*typed)++;
        return *next == '\r' ? KEY_ENTER : (u8)*next;
    }
    end = next + 2 + strspn(next + 2, "0123456789;");
    *typed = *end ? end + 1 : end;
    return named_key(next + 2);
}

void screen__draw(const char *text)
{
    size_t rows = screen__size().rows;

    for (size_t row = 1; row <= rows; row++) {
        size_t length = strcspn(text, "\n");

        printf("\033[%zuH\033[m\033[K%.*s", row, (int)length, text);
        text += length + (text[length] == '\n');
    }
    fflush(stdout);
}
