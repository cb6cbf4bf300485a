/* Stands in for zluda_redirect.dll, with the rule of lshqqytiger's fork, which is wider than upstream's:
 * any name that ends in nvml.dll or nvcuda.dll, in any case, becomes that file in ZLUDA's folder.
 * The real one is injected and patches the loader. This one is loaded, and patches `ctypes` alone. */
#include <windows.h>

static wchar_t folder[MAX_PATH];

static HMODULE WINAPI redirect(const wchar_t *name, HANDLE file, DWORD flags) {
    static const wchar_t *const redirected[] = {L"nvml.dll", L"nvcuda.dll"};
    wchar_t path[2 * MAX_PATH];
    for (int i = 0; i < 2; i++) {
        int start = lstrlenW(name) - lstrlenW(redirected[i]);
        if (start >= 0 && lstrcmpiW(name + start, redirected[i]) == 0)
            return LoadLibraryExW(lstrcatW(lstrcpyW(path, folder), redirected[i]), file, flags);
    }
    return LoadLibraryExW(name, file, flags);
}

BOOL WINAPI DllMain(HINSTANCE self, DWORD reason, void *reserved) {
    if (reason != DLL_PROCESS_ATTACH)
        return TRUE;
    GetModuleFileNameW(self, folder, MAX_PATH);
    wcsrchr(folder, L'\\')[1] = 0;

    char *base = (char *)GetModuleHandleW(L"_ctypes.pyd");
    IMAGE_NT_HEADERS *headers = (void *)(base + ((IMAGE_DOS_HEADER *)base)->e_lfanew);
    IMAGE_DATA_DIRECTORY table = headers->OptionalHeader.DataDirectory[IMAGE_DIRECTORY_ENTRY_IAT];
    void **imports = (void *)(base + table.VirtualAddress);
    DWORD protection;
    VirtualProtect(imports, table.Size, PAGE_READWRITE, &protection);
    for (size_t i = 0; i < table.Size / sizeof *imports; i++)
        if (imports[i] == GetProcAddress(GetModuleHandleW(L"kernel32.dll"), "LoadLibraryExW"))
            imports[i] = redirect;
    return TRUE;
}
