//! One allocation of each kind of memory.

use crate::{Buffer, Gpu, MemoryPlan, page_size};
use host::probe::pages;
use memmap2::{Advice, MmapMut, MmapOptions};
use record::failure::{Result, cause};
use record::units::amount;
use record::{MemoryKind, Pages};
use std::sync::Arc;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct MemorySource {
    pub kind: MemoryKind,
    pub huge_pages: bool,
}

impl MemorySource {
    pub const HOST: Self = Self { kind: MemoryKind::Host, huge_pages: false };

    pub const DEVICE: Self = Self { kind: MemoryKind::Device, huge_pages: false };

    /// Huge pages let one host's ranks exchange chunks faster.
    pub const STAGING: Self = Self { kind: MemoryKind::Pinned, huge_pages: true };

    pub fn new(kind: MemoryKind, plan: &MemoryPlan) -> Self {
        Self { kind, huge_pages: kind.is_host_ram() && plan.pages == Some(Pages::Huge) }
    }
}

/// Page-aligned memory, every page of it touched, and its share in huge pages if those were asked for.
pub fn allocate(source: MemorySource, length: usize) -> Result<(Buffer, Option<f64>)> {
    if !source.kind.is_host_ram() {
        return Ok((from_gpu(source, length)?, None));
    }
    let huge_before = pages::huge_bytes_held();
    let (mut mapping, skip, whole) = map(length, source.huge_pages).map_err(|error| {
        failure!(
            "cannot map {} of host memory: {}; lower -m or -W, or raise `ulimit -v`",
            amount(length as u64),
            cause(&error)
        )
    })?;
    let start = mapping[skip..][..length].as_mut_ptr();
    // SAFETY: the mapping has `length` bytes from there.
    let mut buffer = unsafe { Buffer::new(start, length, None, Arc::new(mapping)) };
    buffer.write(|_, bytes| bytes.fill(0))?;
    let granted = pages::huge_bytes_held().saturating_sub(huge_before);
    if source.kind == MemoryKind::Pinned {
        let gpu = Gpu::needed()?;
        // SAFETY: the pages are mapped, and a guard is dropped before the mapping.
        unsafe { gpu.device.pin(start, length) }?;
        buffer = buffer.guarded_by(Release::Unpin(gpu, start as usize));
    }
    Ok((buffer, source.huge_pages.then(|| granted as f64 / whole as f64)))
}

fn from_gpu(source: MemorySource, length: usize) -> Result<Buffer> {
    let gpu = Gpu::needed()?;
    // The driver promises only 256-byte alignment.
    let padded = length + page_size();
    let allocation = match source.kind {
        MemoryKind::Device => gpu.device.allocate(padded)?,
        _ => gpu.device.allocate_managed(padded)?,
    };
    let release = Release::Free(gpu, allocation as usize);
    let start = allocation.wrapping_add(allocation.align_offset(page_size()));
    let device = source.kind.is_on_gpu().then_some(gpu);
    // SAFETY: the allocation has a page to spare, and only `release` frees it.
    let buffer = unsafe { Buffer::new(start, length, device, Arc::new(release)) };
    if source.kind == MemoryKind::ManagedDevice {
        // SAFETY: it is managed memory. Where this cannot move it, the first touch does.
        let _ = unsafe { gpu.device.prefetch(start, length) };
    }
    buffer.write(|_, bytes| bytes.fill(0))?;
    Ok(buffer)
}

/// A mapping, the bytes to skip in it to reach a page boundary, and the length in whole pages.
fn map(length: usize, huge: bool) -> std::io::Result<(MmapMut, usize, usize)> {
    // Pages that an administrator has set aside are the surest; transparent ones come next.
    if huge
        && let Some(whole) =
            pages::reserved_huge_page_size().map(|page| length.next_multiple_of(page))
        && let Ok(reserved) = MmapOptions::new().len(whole).huge(None).map_anon()
    {
        return Ok((reserved, 0, whole));
    }
    let page = if huge { pages::transparent_huge_page_size() } else { page_size() };
    let whole = length.next_multiple_of(page);
    let mapping = MmapMut::map_anon(whole + page)?;
    let skip = mapping.as_ptr().align_offset(page);
    if huge {
        // A refusal shows in the share of huge pages.
        let _ = mapping.advise_range(Advice::HugePage, skip, whole);
    }
    Ok((mapping, skip, whole))
}

/// What the GPU's runtime must be told of an address once no buffer has it any more.
enum Release {
    Unpin(&'static Gpu, usize),
    Free(&'static Gpu, usize),
}

impl Drop for Release {
    fn drop(&mut self) {
        // SAFETY: the address is that of the allocation or registration, which nothing uses now.
        let _ = unsafe {
            match *self {
                Self::Unpin(gpu, start) => gpu.device.unpin(start as _),
                Self::Free(gpu, allocation) => gpu.device.free(allocation as _),
            }
        };
    }
}
