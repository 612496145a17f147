/* DPDK is not instrumented, so ThreadSanitizer sees its calls into libc but none of its locks. */
const char *__tsan_default_suppressions(void);

const char *__tsan_default_suppressions(void)
{
    return "called_from_lib:librte_eal.so\n"
           "called_from_lib:librte_net_memif.so\n";
}
