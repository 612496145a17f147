pmd_sources += files('../interface_use.c', 'xdp_device.c', 'xsk.c')
