//! One allocation of each kind of memory.

use super::{Address, Gpu, Span, page_size};
use crate::failure::Result;
use crate::results::MemoryKind;
use crate::units::amount;
use memmap2::MmapMut;

/// Page-aligned memory, every page of it touched.
pub struct Region {
    pub(super) span: Span,
    backing: Backing,
}

enum Backing {
    Mapped { _pages: MmapMut },
    Cuda(Address),
}

impl Region {
    pub fn new(kind: MemoryKind, length: usize) -> Result<Self> {
        let region = match kind {
            MemoryKind::Host => Self::host(length)?,
            MemoryKind::Device => Self::device(length)?,
            _ => fail!("{} memory is not offered; use H or D", kind.noun()),
        };
        region.span.write(|_, bytes| bytes.fill(0))?;
        Ok(region)
    }

    fn host(length: usize) -> Result<Self> {
        let mut pages = MmapMut::map_anon(length).map_err(|error| {
            failure!(
                "cannot map {} of host memory: {}; lower -m or -W, or raise `ulimit -v`",
                amount(length as u64),
                error.kind()
            )
        })?;
        let span = Span { start: Address::new(pages.as_mut_ptr()), length, device: None };
        Ok(Self { span, backing: Backing::Mapped { _pages: pages } })
    }

    fn device(length: usize) -> Result<Self> {
        let gpu = Gpu::get().map_err(|cause| failure!("there is no GPU: {cause}; use H H"))?;
        // The driver promises only 256-byte alignment.
        let allocation = gpu.allocate(length + page_size())?;
        let start = allocation.plus(allocation.raw().cast::<u8>().align_offset(page_size()));
        let span = Span { start, length, device: Some(gpu) };
        Ok(Self { span, backing: Backing::Cuda(allocation) })
    }
}

impl Drop for Region {
    fn drop(&mut self) {
        if let Backing::Cuda(allocation) = self.backing {
            // SAFETY: this region made the allocation, and every block of it is gone.
            let _ = unsafe { cuda!(cuMemFree_v2(allocation.raw() as _)) };
        }
    }
}
