//! A build script like candle's: compiles `src/*.cu` to PTX in `OUT_DIR`, for the GPU found.

fn main() -> Result<(), bindgen_cuda::Error> {
    bindgen_cuda::Builder::default().build_ptx().map(drop)
}
