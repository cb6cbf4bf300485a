"""The query-only libcuda against the toolkit's headers and its link stub."""

import re
from ctypes import CDLL, byref, c_char_p, c_int, c_uint64, c_void_p

import pytest

from testbed.builds import QUERY_CUDA, STUB, TOOLKIT, build, exports, require_no_driver
from testbed.child import in_child

pytestmark = pytest.mark.usefixtures("build_machine")

HEADER = (TOOLKIT / "include/cuda.h").read_text(errors="replace")
VALUES = {name: int(it) for name, it in re.findall(r"(?m)^\s+(CU\w+)\s*= (\d+)\b", HEADER)}
CODES = {name: it for name, it in VALUES.items() if re.match("CUDA_(SUCCESS|ERROR_)", name)}
RELEASE = int(re.findall(r"#define CUDA_VERSION (\d+)", HEADER)[0])
UNDER = ["env", f"OMNIVML_CUDA_VERSION={RELEASE // 1000}.{RELEASE % 1000 // 10}", *build("h100")]


@pytest.fixture(autouse=True)
def _no_driver():
    require_no_driver()


def test_it_exports_all_that_the_stub_does():
    assert len(exports(STUB)) > 700
    assert exports(STUB) <= exports(QUERY_CUDA)


def test_the_headers_codes_have_names_and_descriptions_and_no_others_do():
    def texts():
        cuda, found = CDLL("libcuda.so.1"), {}
        for code in range(-1, 1100):
            name, text = c_char_p(b"old"), c_char_p(b"old")
            codes = cuda.cuGetErrorName(code, byref(name)), cuda.cuGetErrorString(code, byref(text))
            found[code] = (*codes, name.value, bool(text.value))
        return found

    invalid = CODES["CUDA_ERROR_INVALID_VALUE"]
    expected = dict.fromkeys(range(-1, 1100), (invalid, invalid, None, False))
    expected |= {code: (0, 0, name.encode(), True) for name, code in CODES.items()}
    assert len(CODES) > 90
    assert in_child(texts, UNDER) == expected


def look_up(requests):
    """For each name and release: CUDA 12's code, status and whether it gave a function; then 11's."""

    def ask():
        cuda, answers = CDLL("libcuda.so.1"), []
        for name, release in requests:
            new, old, status, flags = c_void_p(), c_void_p(), c_int(-1), c_uint64()
            code = cuda.cuGetProcAddress_v2(
                name.encode(), byref(new), release, flags, byref(status)
            )
            old_code = cuda.cuGetProcAddress(name.encode(), byref(old), release, flags)
            answers.append((code, status.value, bool(new), old_code, bool(old)))
        return answers

    return set(in_child(ask, UNDER))


def missing(reason):
    """CUDA 11's cuda.h has this as an error, and today's as a success."""
    return {
        (0, VALUES[f"CU_GET_PROC_ADDRESS_{reason}"], False, CODES["CUDA_ERROR_NOT_FOUND"], False)
    }


def test_each_function_is_found_from_the_release_that_brought_it():
    types = (TOOLKIT / "include/cudaTypedefs.h").read_text()
    forms = [(name, int(it)) for name, it in re.findall(r"PFN_(cu[A-Za-z0-9]+)_v(\d+)", types)]
    first = dict(sorted(forms, reverse=True))
    assert len(first) > 450
    assert look_up(forms) == {(0, VALUES["CU_GET_PROC_ADDRESS_SUCCESS"], True, 0, True)}
    too_early = [(name, release - 1) for name, release in first.items()]
    assert look_up(too_early) == missing("VERSION_NOT_SUFFICIENT")


def test_only_a_functions_base_name_is_found():
    names = ["cuNoSuchFunction", "", "cuinit", "malloc", "cuMemAlloc_v2", "cuMemcpy_ptds"]
    assert look_up([(name, RELEASE) for name in names]) == missing("SYMBOL_NOT_FOUND")


def test_a_release_that_is_newer_than_the_driver_is_invalid():
    ((code, _, is_found, *_),) = look_up([("cuInit", RELEASE + 10)])
    assert (code, is_found) == (CODES["CUDA_ERROR_INVALID_VALUE"], False)
