/* What all the stand-ins share: the file that $WDDM_SCENE names, which scene.py writes.
 *
 * Each line is a key and a value. It is read at every call, so a test can change the machine. Calls
 * are logged to the same name with ".calls". */
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#ifndef _WIN32
#include <fcntl.h>
#include <unistd.h>
#endif

static __thread char scene[1 << 16];

static inline void read_scene(void) {
    const char *path = getenv("WDDM_SCENE");
    FILE *file = path ? fopen(path, "rb") : NULL;
    scene[file ? fread(scene, 1, sizeof scene - 1, file) : 0] = 0;
    if (file) fclose(file);
}

/* Adds a line to the history, by one write, since threads and processes share the file. */
__attribute__((format(printf, 1, 2))) static inline void note(const char *format, ...) {
    char path[1024], line[100];
    if (!getenv("WDDM_SCENE")) return;
    snprintf(path, sizeof path, "%s.calls", getenv("WDDM_SCENE"));
    va_list arguments;
    va_start(arguments, format);
    int length = vsprintf(line, format, arguments);
    va_end(arguments);
    line[length++] = '\n';
#ifdef _WIN32
    DWORD written, sharing = FILE_SHARE_READ | FILE_SHARE_WRITE;
    HANDLE file = CreateFileA(path, FILE_APPEND_DATA, sharing, NULL, OPEN_ALWAYS, 0, NULL);
    WriteFile(file, line, length, &written, NULL);
    CloseHandle(file);
#else
    int file = open(path, O_WRONLY | O_APPEND | O_CREAT, 0666);
    if (file >= 0 && write(file, line, length) != length) abort();
    close(file);
#endif
}

/* Starts a call. */
#define enter(...) (read_scene(), note(__VA_ARGS__))

/* The value of an adapter's key, up to the end of its line. NULL if there is none. */
static inline const char *find(int adapter, const char *format, ...) {
    char key[100];
    int length = sprintf(key, "\n%d.", adapter);
    va_list arguments;
    va_start(arguments, format);
    length += vsprintf(key + length, format, arguments);
    va_end(arguments);
    key[length++] = ' ';
    key[length] = 0;
    const char *line = strstr(scene, key);
    return line ? line + length : NULL;
}

static inline uint64_t to_number(const char *value) { return value ? strtoull(value, NULL, 0) : 0; }
#define number(...) to_number(find(__VA_ARGS__))
#define is_word(value, word) (!strncmp(value, word "\n", sizeof word))
#define each_adapter(a) for (int a = 0; find(a, "luid"); a++)
#define each_process(p, a) for (int p = 0; find(a, "processes.%d.pid", p); p++)

/* Texts in the scene are Latin-1. */
static inline int widen(uint16_t *out, const char *value) {
    int length = 0;
    while (value && *value && *value != '\n') out[length++] = (unsigned char)*value++;
    out[length] = 0;
    return length;
}

static inline uint64_t microseconds(void) {
#ifdef _WIN32
    LARGE_INTEGER now, frequency;
    QueryPerformanceCounter(&now);
    QueryPerformanceFrequency(&frequency);
    return now.QuadPart * (1e6 / frequency.QuadPart);
#else
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000ull + now.tv_nsec / 1000;
#endif
}

/* The running time, in units of 100 ns, of something that has always been this many percent busy. */
static inline uint64_t running_time(uint64_t percent) { return microseconds() * percent / 10; }

/* An empty file tells every stand-in, in every process, that a card has been woken. */
static inline int open_awake_mark(int adapter, const char *mode) {
    char path[1024];
    snprintf(path, sizeof path, "%s.awake.%d", getenv("WDDM_SCENE"), adapter);
    FILE *file = fopen(path, mode);
    return file && !fclose(file);
}

static inline int is_asleep(int adapter) { return number(adapter, "asleep") && !open_awake_mark(adapter, "rb"); }

static inline void wake(int adapter) {
    if (!is_asleep(adapter)) return;
    open_awake_mark(adapter, "wb");
    note("woke %d", adapter);
}

/* For a call that reads the hardware. Gives whether that answers. */
static inline int touch(int adapter) {
    if (!number(adapter, "deaf")) wake(adapter);
    return !is_asleep(adapter);
}
