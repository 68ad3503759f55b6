//! Keeping a rank's messages to one NIC, and the rank near it. Call before MPI or any thread starts.

use record::{CarrierKind, LOOPBACK, device_of};
use std::collections::BTreeSet;
use std::ffi::CStr;

/// Each library reads only its own variables. UCX may take `also` too, which is the same cable.
pub fn keep_to(port: &str, kind: CarrierKind, also: Option<&str>) {
    // Without shared memory, that is the only way to a rank of this host that is on another rail.
    let loopback = (kind == CarrierKind::Interface).then_some(LOOPBACK);
    let for_ucx = Vec::from_iter(also.into_iter().chain([port]).chain(loopback)).join(",");
    let device = device_of(port);
    // Without the sign, NCCL takes a name for all that begin with it.
    let exactly = format!("={port}");
    let own: &[_] = match (kind, device.strip_prefix("hfi1_")) {
        (CarrierKind::Interface, _) => &[
            ("OMPI_MCA_btl_tcp_if_include", port),
            ("FI_TCP_IFACE", port),
            ("FI_SOCKETS_IFACE", port),
            ("FI_VERBS_IFACE", port),
        ],
        (CarrierKind::Rdma, Some(unit)) => {
            &[("HFI_UNIT", unit), ("FI_OPX_HFI_SELECT", unit), ("FI_VERBS_DEVICE_NAME", device)]
        }
        (CarrierKind::Rdma, None) => &[
            ("FI_VERBS_DEVICE_NAME", device),
            // That name is a prefix, so that mlx5_1 admits mlx5_10. MPICH sorts those, and takes the first.
            ("MPIR_CVAR_CH4_OFI_PREF_NIC", "0"),
            ("FI_EFA_IFACE", device),
            ("FI_CXI_DEVICE_NAME", device),
            ("PSM3_NIC", device),
            ("OMPI_MCA_btl_openib_if_include", port),
        ],
    };
    let beside = also.map(|port| format!("={port}"));
    let of_nccl: &[_] = match (kind, &beside) {
        (CarrierKind::Interface, None) => {
            &[("NCCL_SOCKET_IFNAME", &*exactly), ("NCCL_NET", "Socket")]
        }
        (CarrierKind::Interface, Some(port)) => {
            &[("NCCL_SOCKET_IFNAME", &*exactly), ("NCCL_IB_HCA", port)]
        }
        (CarrierKind::Rdma, _) => &[("NCCL_IB_HCA", &exactly)],
    };
    // SAFETY: there is no other thread yet. Open MPI refuses to have both lists of interfaces.
    unsafe {
        if kind == CarrierKind::Interface {
            std::env::remove_var("OMPI_MCA_btl_tcp_if_exclude");
        }
        for (name, value) in own.iter().chain(of_nccl).chain(&[("UCX_NET_DEVICES", &*for_ucx)]) {
            std::env::set_var(name, value);
        }
        // Inside a rack, NVLink would carry the messages in the NIC's place.
        libc::setenv(c"NCCL_MNNVL_ENABLE".as_ptr(), c"0".as_ptr(), 0);
    }
}

/// Libraries connect some ranks while they start, and fail where those are on rails that are separate
/// networks. `is_one_subnet` says that this rank's RoCE port leads no further. `spare` is an interface
/// that all hosts share.
pub fn start_without_crossing_rails(is_one_subnet: bool, spare: Option<&str>) {
    let set = |name: &CStr, value: &CStr| {
        // SAFETY: there is no other thread yet, and the texts are NUL-terminated.
        unsafe { libc::setenv(name.as_ptr(), value.as_ptr(), 0) };
    };
    // MPICH's ranks would learn their addresses through the first of each host, and so over one rail.
    set(c"MPIR_CVAR_CH4_ROOTS_ONLY_PMI", c"0");
    if is_one_subnet {
        set(c"UCX_IB_ROCE_LOCAL_SUBNET", c"y");
    }
    // MPICH makes an endpoint for every rank, so it gets a way that is too slow to be taken by choice.
    let Some(spare) = spare.filter(|_| crate::mpi::library::loaded().open_mpi.is_none()) else {
        return;
    };
    set(c"UCX_TCP_MAX_BW", c"1MBs");
    for (name, more) in [("UCX_NET_DEVICES", spare), ("UCX_TLS", "tcp")] {
        if let Some(list) =
            std::env::var(name).ok().filter(|own| !own.starts_with('^') && own != "all")
        {
            // SAFETY: there is no other thread yet.
            unsafe { std::env::set_var(name, format!("{list},{more}")) };
        }
    }
}

/// The kernel keeps to those that the rank's cgroup allows, and refuses if there is none.
pub fn move_to(cpus: &BTreeSet<u16>) {
    let mut mask = vec![0 as libc::c_ulong; 1 << 10];
    let bits = libc::c_ulong::BITS as usize;
    cpus.iter().for_each(|&cpu| mask[usize::from(cpu) / bits] |= 1 << (usize::from(cpu) % bits));
    // SAFETY: the mask has that many bytes.
    unsafe { libc::sched_setaffinity(0, size_of_val(&mask[..]), mask.as_ptr().cast()) };
}
