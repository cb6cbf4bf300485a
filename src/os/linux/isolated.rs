//! Loads a library where it cannot hurt the host.
//!
//! A vendor's library may print its complaints, obey debugging variables, wait for a mutex that any
//! user can jam, and abort on a failed assertion. So it gets a link namespace of its own (`dlmopen`),
//! with a C library whose streams lead nowhere and whose environment is empty, and three of its
//! imports are replaced. A copy that the host has loaded is untouched.
#![allow(unsafe_code)]

use std::{
    ffi::{CStr, CString, OsStr, c_char, c_int, c_void},
    fs::File,
    os::unix::ffi::OsStrExt,
    path::{Path, PathBuf},
    ptr,
    sync::atomic::{AtomicBool, AtomicPtr, Ordering::Relaxed},
};

use libloading::os::unix::Library;
use object::{
    NativeEndian, ReadCache,
    elf::{self, FileHeader64},
    read::elf::{FileHeader, ProgramHeader, Rela, SectionHeader, Sym},
};

type UseLocale = unsafe extern "C" fn(locale: isize) -> isize;

/// A library in a namespace of its own. It is never unloaded.
pub struct Isolated {
    library: &'static Library,
    use_locale: UseLocale,
}

/// The public start of the loader's `struct link_map`.
#[repr(C)]
struct LinkMap {
    base: *mut u8,
    name: *const c_char,
}

impl Isolated {
    /// Loads the first of `candidates` that exports `mark`. `log` is told what became of each.
    pub fn load(candidates: &[PathBuf], mark: &str, log: fn(&str)) -> Option<Self> {
        let (libc, _) = open(libc::LM_ID_NEWLM, Path::new("libc.so.6"), log)?;
        let (libc, namespace) = with_info::<libc::Lmid_t>(libc, libc::RTLD_DI_LMID)?;
        silence(&libc)?;
        let use_locale = symbol(&libc, "uselocale")?;
        let library = candidates.iter().find_map(|candidate| {
            let (library, map) = open(namespace, candidate, log)?;
            symbol::<*const c_void>(&library, mark)?;
            replace_imports(&library, map, log)?;
            Some(library)
        })?;
        Some(Self { library: Box::leak(Box::new(library)), use_locale })
    }

    /// The address of an export.
    pub fn address(&self, name: &str) -> Option<*const c_void> {
        symbol(self.library, name)
    }

    /// Whether the library has been given descriptors in place of shared memory.
    pub fn keeps_descriptors(&self) -> bool {
        KEEPS_DESCRIPTORS.load(Relaxed)
    }

    /// Readies the calling thread. Only the host's C library sets up a new thread's character
    /// tables; choosing the global locale makes the private one do so.
    pub fn enter(&self) {
        const GLOBAL_LOCALE: isize = -1;
        // SAFETY: this is `uselocale`, and the global locale is always valid.
        unsafe { (self.use_locale)(GLOBAL_LOCALE) };
    }
}

fn open(
    namespace: libc::Lmid_t,
    path: &Path,
    log: fn(&str),
) -> Option<(Library, &'static LinkMap)> {
    let name = CString::new(path.as_os_str().as_bytes()).ok()?;
    // SAFETY: `name` is a C string. Running the library's initialisers is the point of the call.
    let handle = unsafe { libc::dlmopen(namespace, name.as_ptr(), libc::RTLD_NOW) };
    if handle.is_null() {
        // SAFETY: after a failure this is a C string. Taking it keeps it from the host's next call.
        let reason = unsafe { CStr::from_ptr(libc::dlerror().as_ref()?) };
        log(&reason.to_string_lossy());
        return None;
    }
    // SAFETY: the handle is fresh from the loader.
    let library = unsafe { Library::from_raw(handle) };
    let (library, map) = with_info::<usize>(library, libc::RTLD_DI_LINKMAP)?;
    // SAFETY: the loader's record lives while the library is loaded, and is used only then.
    Some((library, unsafe { ptr::with_exposed_provenance::<LinkMap>(map).as_ref() }?))
}

/// Asks `dlinfo` for a word.
fn with_info<T: Default>(library: Library, request: c_int) -> Option<(Library, T)> {
    let (handle, mut value) = (library.into_raw(), T::default());
    // SAFETY: the handle is open, and both requests that are made write one word.
    let (status, library) = unsafe {
        (libc::dlinfo(handle, request, (&raw mut value).cast()), Library::from_raw(handle))
    };
    if status == 0 { Some((library, value)) } else { None }
}

fn symbol<T: Copy>(library: &Library, name: &str) -> Option<T> {
    // SAFETY: `T` is a raw pointer, or a pointer to an unsafe function whose caller answers for it.
    unsafe { library.get::<T>(name) }.ok().map(|symbol| *symbol)
}

/// Gives a C library streams that refuse all output, and an empty environment. This must come
/// before the C++ library is loaded, which binds `cout` and `cerr` to those streams.
fn silence(libc: &Library) -> Option<()> {
    type OpenMemory = unsafe extern "C" fn(*mut c_void, usize, *const c_char) -> *mut c_void;
    static NO_VARIABLES: [usize; 1] = [0];
    let open_memory: OpenMemory = symbol(libc, "fmemopen")?;
    for (name, is_stream) in [("stdout", true), ("stderr", true), ("environ", false)] {
        let variable: *mut *const c_void = symbol(libc, name)?;
        // SAFETY: each variable holds one pointer, and nothing runs in the namespace yet. Given no
        // buffer, `fmemopen` makes its own.
        unsafe {
            let value = if is_stream {
                open_memory(ptr::null_mut(), 1, c"r".as_ptr()).cast_const()
            } else {
                NO_VARIABLES.as_ptr().cast()
            };
            if value.is_null() {
                return None;
            }
            variable.write(value);
        }
    }
    Some(())
}

/// Memory that only this process has, in place of the mutex's file in `/dev/shm`. The first try,
/// without `O_CREAT`, must fail: that is how the library learns to initialise the mutex.
unsafe extern "C" fn private_memory(name: *const c_char, flags: c_int, _: libc::mode_t) -> c_int {
    // SAFETY: `name` is the C string meant for `shm_open`. `errno_of` was set before this function
    // was put in place, to the private C library's `__errno_location`.
    unsafe {
        if flags & libc::O_CREAT != 0 {
            KEEPS_DESCRIPTORS.store(true, Relaxed);
            return libc::syscall(libc::SYS_memfd_create, name, libc::MFD_CLOEXEC) as c_int;
        }
        let errno_of: unsafe extern "C" fn() -> *mut c_int =
            std::mem::transmute(ERRNO_OF.load(Relaxed));
        errno_of().write(libc::ENOENT);
    }
    -1
}

/// `__errno_location` of the newest namespace, which is the only one that this process calls.
static ERRNO_OF: AtomicPtr<c_void> = AtomicPtr::new(ptr::null_mut());
static KEEPS_DESCRIPTORS: AtomicBool = AtomicBool::new(false);

/// The library's destructors must not run at exit: another thread may still be reading, and in a
/// forked child they would work on the parent's state.
extern "C" fn keep_state(_: *mut c_void) {}

fn replace_imports(library: &Library, map: &LinkMap, log: fn(&str)) -> Option<()> {
    ERRNO_OF.store(symbol(library, "__errno_location")?, Relaxed);
    let replacements: [(&[u8], Option<*const c_void>); 3] = [
        (b"shm_open", Some(private_memory as *const c_void)),
        (b"__cxa_finalize", Some(keep_state as *const c_void)),
        // A C++ library's entry points turn an exception into a status, unless the compiler saw
        // that none could come. The message is the first argument.
        (b"__assert_fail", symbol(library, "_ZSt21__throw_runtime_errorPKc")),
    ];

    // SAFETY: the loader's name for a library is a C string.
    let path = Path::new(OsStr::from_bytes(unsafe { CStr::from_ptr(map.name) }.to_bytes()));
    log(&format!("loaded {}", path.display()));
    let data = &ReadCache::new(File::open(path).ok()?);
    let header = FileHeader64::<NativeEndian>::parse(data).ok()?;
    let sections = header.sections(NativeEndian, data).ok()?;
    let symbols = sections.symbols(NativeEndian, data, elf::SHT_DYNSYM).ok()?;
    let segments = header.program_headers(NativeEndian, data).ok()?;
    let tables = sections.iter().filter_map(|section| section.rela(NativeEndian, data).ok()?);
    for relocation in tables.flat_map(|(table, _)| table) {
        let Some(index) = relocation.symbol(NativeEndian, false) else { continue };
        let import = symbols.symbol(index).ok().filter(|symbol| symbol.is_undefined(NativeEndian));
        let name = import.and_then(|symbol| symbols.symbol_name(NativeEndian, symbol).ok());
        let Some((_, Some(new))) = replacements.iter().find(|(old, _)| Some(*old) == name) else {
            continue;
        };
        let offset = relocation.r_offset(NativeEndian);
        let holder = |kind| {
            segments.iter().find(|segment| {
                segment.p_type(NativeEndian) == kind
                    && offset.wrapping_sub(segment.p_vaddr(NativeEndian))
                        < segment.p_memsz(NativeEndian)
            })
        };
        if holder(elf::PT_LOAD)?.p_flags(NativeEndian).0 & elf::PF_W.0 == 0 {
            return None;
        }
        // The loader has made this segment's whole pages read-only.
        let read_only_end = holder(elf::PT_GNU_RELRO)
            .map_or(0, |segment| segment.p_vaddr(NativeEndian) + segment.p_memsz(NativeEndian));
        let page_size = rustix::param::page_size();
        let is_read_only = (offset as usize) < read_only_end as usize / page_size * page_size;
        let slot = map.base.wrapping_add(offset as usize);
        let page = slot.map_addr(|address| address / page_size * page_size).cast();
        // SAFETY: the slot lies in the library's data, and is where the loader put the import's
        // address. None of the library's code is running.
        unsafe {
            if libc::mprotect(page, page_size, libc::PROT_READ | libc::PROT_WRITE) != 0 {
                return None;
            }
            slot.cast::<*const c_void>().write(*new);
            if is_read_only && libc::mprotect(page, page_size, libc::PROT_READ) != 0 {
                return None;
            }
        }
    }
    Some(())
}
