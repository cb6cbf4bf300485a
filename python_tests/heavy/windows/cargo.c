/* Stands in for Cargo, which does not run under Wine: it copies the cross-built files from BUILT to
 * where Cargo would leave them, if it is given the features that they need. */
#include <stdio.h>
#include <windows.h>

static int build(const char *built, const char *target, const char *name) {
    char from[MAX_PATH], to[MAX_PATH];
    snprintf(from, sizeof from, "%s\\%s", getenv("BUILT"), built);
    CreateDirectoryA(target, NULL);
    snprintf(to, sizeof to, "%s\\release", target);
    CreateDirectoryA(to, NULL);
    snprintf(to, sizeof to, "%s\\release\\%s", target, name);
    return !CopyFileA(from, to, FALSE);
}

int main(int count, char **words) {
    const char *line = GetCommandLineA(), *target = "target";
    for (int i = 1; i < count - 1; i++)
        if (strcmp(words[i], "--target-dir") == 0)
            target = words[i + 1];
    if (!strstr(line, "--release") || !strstr(line, "--features omnivml/smi,omnivml/cli"))
        return 1;
    return build("nvml.dll", target, "nvidia_ml.dll") || build("omnivml.exe", target, "omnivml.exe") ||
           build("nvidia-smi.exe", target, "nvidia-smi.exe");
}
