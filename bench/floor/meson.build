bora_floor = executable('bora-floor', 'main.c', 'roles.c', 'wire_dpdk.c', 'wire_shm.c',
                        'wire_udp.c', dependencies: [pmd_only, bench_common])
