executable('bora-recording-bench', 'main.c', dependencies: [bora_dep, bench_common])
