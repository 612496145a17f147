pmd_sources += files('../interface_use.c', 'kernel_copies.c', 'maintenance.c', 'nic_watch.c',
                     'quirks.c', 'xdp_device.c', 'xsk.c')
