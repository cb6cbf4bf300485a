/* Stands in for Cargo, which does not run under Wine. `build` copies the cross-built files from BUILT to
 * where Cargo would leave them, if it is given the options that they need. Any other command prints the
 * file of its name there. */
#include <fcntl.h>
#include <io.h>
#include <stdio.h>
#include <windows.h>

static const char *built(const char *name) {
    static char path[MAX_PATH];
    snprintf(path, sizeof path, "%s\\%s", getenv("BUILT"), name);
    return path;
}

static int print(const char *name) {
    FILE *file = fopen(built(name), "rb");
    _setmode(1, _O_BINARY);
    for (int byte; file && (byte = getc(file)) != EOF;)
        putchar(byte);
    return !file;
}

static BOOL enter(const char *folder) {
    CreateDirectoryA(folder, NULL);
    return SetCurrentDirectoryA(folder);
}

int main(int count, char **words) {
    if (strcmp(words[1], "build") != 0)
        return print(words[1]);
    const char *line = GetCommandLineA(), *folder = "target", *target = ".";
    for (int i = 1; i < count - 1; i++) {
        if (strcmp(words[i], "--target-dir") == 0)
            folder = words[i + 1];
        if (strcmp(words[i], "--target") == 0)
            target = words[i + 1];
    }
    if (!strstr(line, "--release") || !strstr(line, "--features omnivml/smi,omnivml/cli"))
        return 1;
    return !(enter(folder) && enter(target) && enter("release") &&
             CopyFileA(built("nvml.dll"), "nvidia_ml.dll", FALSE) &&
             CopyFileA(built("omnivml.exe"), "omnivml.exe", FALSE) &&
             CopyFileA(built("nvidia-smi.exe"), "nvidia-smi.exe", FALSE));
}
