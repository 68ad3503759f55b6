//! Keeping a job's messages to one NIC.

use record::{CarrierKind, device_of};

/// Call before MPI or any thread starts. Each library reads only its own variables.
pub fn keep_to(port: &str, kind: CarrierKind) {
    let device = device_of(port);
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
            ("FI_EFA_IFACE", device),
            ("FI_CXI_DEVICE_NAME", device),
            ("PSM3_NIC", device),
            ("OMPI_MCA_btl_openib_if_include", port),
        ],
    };
    // SAFETY: there is no other thread yet. Open MPI refuses to have both lists of interfaces.
    unsafe { std::env::remove_var("OMPI_MCA_btl_tcp_if_exclude") };
    for (name, value) in own.iter().chain(&[("UCX_NET_DEVICES", port)]) {
        // SAFETY: there is no other thread yet.
        unsafe { std::env::set_var(name, value) };
    }
}

/// The same for NCCL.
pub fn keep_nccl_to(port: &str, kind: CarrierKind) {
    // Without the sign, a name also stands for all that begin with it.
    let exactly = format!("={port}");
    let own: &[_] = match kind {
        CarrierKind::Interface => &[("NCCL_SOCKET_IFNAME", &*exactly), ("NCCL_NET", "Socket")],
        CarrierKind::Rdma => &[
            ("NCCL_IB_HCA", &exactly),
            ("FI_EFA_IFACE", device_of(port)),
            ("FI_CXI_DEVICE_NAME", device_of(port)),
        ],
    };
    for (name, value) in own {
        // SAFETY: there is no other thread yet.
        unsafe { std::env::set_var(name, value) };
    }
}
