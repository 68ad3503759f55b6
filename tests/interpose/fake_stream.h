/* What the simulated driver shares with the simulated NCCL. Transfers advance when a stream is polled. */
struct stream {
    long posted, ended;
    void (*progress)(void *communicator);
    void *communicator;
};

/* The address at which the CPU can reach device memory. */
char *fake_reach(const void *address);
extern int fake_device;
