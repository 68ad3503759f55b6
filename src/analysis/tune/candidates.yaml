# The settings that `linkgauge tune` tries, and that can sit at a protocol switch. docs/tune.md has the format.
# An eager limit counts the message's header, so its values lie 128 bytes above a power of two.

- {library: open-mpi-4, path: shared-memory, variable: OMPI_MCA_btl_vader_eager_limit, values: [8320, 16512, 32896, 65664],
   switches_at: 1, memory_for: each message in flight}
- {library: open-mpi-4, path: shared-memory, variable: OMPI_MCA_btl_vader_single_copy_mechanism, values: [none, cma, xpmem, knem]}
- {library: open-mpi-4, path: shared-memory, variable: OMPI_MCA_btl_vader_fbox_size, values: [16384, 65536],
   switches_at: 0.25, memory_for: each of up to 32 peers}
- {library: open-mpi-4, path: shared-memory, variable: OMPI_MCA_btl_vader_max_send_size, values: [131072],
   switches_at: 1, memory_for: each fragment in flight}
- {library: open-mpi-4, path: shared-memory, variable: OMPI_MCA_btl_vader_max_inline_send, switches_at: 1}

- {library: open-mpi-5, path: shared-memory, variable: OMPI_MCA_btl_sm_eager_limit, values: [8320, 16512, 32896, 65664],
   switches_at: 1, memory_for: each message in flight}
- {library: open-mpi-5, path: shared-memory, variable: OMPI_MCA_smsc, values: [^cma, cma, xpmem, knem]}
- {library: open-mpi-5, path: shared-memory, variable: OMPI_MCA_btl_sm_fbox_size, values: [16384, 65536],
   switches_at: 0.25, memory_for: each of up to 32 peers}
- {library: open-mpi-5, path: shared-memory, variable: OMPI_MCA_btl_sm_max_send_size, values: [131072],
   switches_at: 1, memory_for: each fragment in flight}
- {library: open-mpi-5, path: shared-memory, variable: OMPI_MCA_btl_sm_max_inline_send, switches_at: 1}

- {library: open-mpi, path: tcp, variable: OMPI_MCA_btl_tcp_if_include, each_nic: true}
- {library: open-mpi, path: tcp, variable: OMPI_MCA_btl_tcp_eager_limit, values: [131200, 524416],
   switches_at: 1, memory_for: each message that arrives before its receive}
- {library: open-mpi, path: tcp, variable: OMPI_MCA_btl_tcp_max_send_size, values: [1048576], memory_for: each fragment in flight}
- {library: open-mpi, path: tcp, variable: OMPI_MCA_btl_tcp_links, values: [2, 4]}
- {library: open-mpi, path: shared-memory, gpu: true, variable: OMPI_MCA_btl_smcuda_max_send_size, values: [262144, 1048576],
   memory_for: each fragment in flight}

- {library: ucx, path: network, variable: UCX_NET_DEVICES, each_nic: true}
- {library: ucx, variable: UCX_RNDV_THRESH, values: [2048, 8193, 32769, 131073, 524289], switches_at: 1}
- {library: ucx, variable: UCX_RNDV_SCHEME, values: [get_zcopy, put_zcopy]}
- {library: ucx, path: shared-memory, variable: UCX_POSIX_SEG_SIZE, also: [UCX_SYSV_SEG_SIZE], values: [32896, 65408],
   switches_at: 1, memory_for: each of a rank's receive buffers}
- {library: ucx, path: shared-memory, variable: UCX_POSIX_FIFO_SIZE, also: [UCX_SYSV_FIFO_SIZE], values: [512]}
- {library: ucx, path: shared-memory, variable: UCX_POSIX_FIFO_ELEM_SIZE, also: [UCX_SYSV_FIFO_ELEM_SIZE], values: [512],
   switches_at: 1, memory_for: each entry of a rank's queue}
- {library: ucx, path: tcp, variable: UCX_TCP_TX_SEG_SIZE, values: [32768, 65536], switches_at: 1, memory_for: each send buffer}
- {library: ucx, path: network, variable: UCX_MAX_RNDV_RAILS, values: [1, 2, 4]}
- {library: ucx, path: rdma, variable: UCX_ZCOPY_THRESH, values: [1024, 16384], switches_at: 1}
- {library: ucx, gpu: true, variable: UCX_RNDV_FRAG_SIZE, values: ["host:2M,cuda:4M", "host:4M,cuda:16M"]}

- {library: libfabric, path: tcp, variable: FI_TCP_IFACE, each_nic: true}
- {library: libfabric, path: network, variable: FI_OFI_RXM_BUFFER_SIZE, values: [65536], switches_at: 1, memory_for: each receive buffer}
- {library: libfabric, path: network, variable: FI_OFI_RXM_SAR_LIMIT, values: [16384, 1048576], switches_at: 1}
- {library: libfabric, path: rdma, variable: FI_CXI_RDZV_THRESHOLD, values: [2048, 65536], switches_at: 1}
- {library: libfabric, path: shared-memory, variable: MPIR_CVAR_CH4_SHM_POSIX_IQUEUE_CELL_SIZE, values: [16384, 69632],
   switches_at: 1, memory_for: each cell of a rank's queue}
- {library: libfabric, path: shared-memory, variable: MPIR_CVAR_CH4_IPC_XPMEM_P2P_THRESHOLD, values: [1024, 65536], switches_at: 1}
- {library: libfabric, path: shared-memory, gpu: true, variable: MPIR_CVAR_CH4_IPC_GPU_P2P_THRESHOLD, values: [1, 1048576], switches_at: 1}
