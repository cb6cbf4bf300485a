//! A build script like candle's: compiles `src/*.cu` to PTX in `OUT_DIR`, for the GPU found.

fn main() -> cudaforge::Result<()> {
    cudaforge::KernelBuilder::new().source_dir("src").build_ptx().map(drop)
}
