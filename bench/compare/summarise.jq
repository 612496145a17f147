# From measure.sh's figures to medians, and the ratios that Bora is held to.
def median: sort | (.[(length - 1) / 2 | floor] + .[length / 2 | floor]) / 2;

def medians($measure; $program; $wire):
  map(select(.measure == $measure and .program == $program and .wire == $wire) | .median);

def setting($measure; $setting): map(select(.measure == $measure and .setting == $setting))[0].median;

def ratio($name; $target; over; under; met):
  over as $over | under as $under | select($over and $under)
  | $over / $under | {name: $name, value: ., target: $target, met: met};

group_by([.measure, .wire, .program, .setting])
| map((.[0] | del(.value)) + {
    unit: ({latency: "us", paced: "us", throughput: "samples/s", bulk: "Gb/s", fan_out: "ns",
            discovery: "ms", memory: "KiB", shm: "us", waitset: "us", idle: "% of a core"}[.[0].measure]),
    median: (map(.value) | median),
    rounds: map(.value)})
| {machine: $machine, cyclone: $cyclone, results: ., ratios: [
    ratio("Latency on memif, over the floor"; "at most 2.5";
          medians("latency"; "bora"; "memif")[0]; medians("latency"; "floor"; "memif")[0]; . <= 2.5),
    ratio("Latency on af_xdp, over Cyclone's best"; "under 1";
          medians("latency"; "bora"; "af_xdp")[0]; medians("latency"; "cyclone"; "udp") | min; . < 1),
    ratio("Throughput on memif, over Cyclone's best"; "at least 8";
          medians("throughput"; "bora"; "memif")[0]; medians("throughput"; "cyclone"; "udp") | max;
          . >= 8),
    ratio("1 MiB samples on memif, over Cyclone's best"; "at least 5";
          medians("bulk"; "bora"; "memif")[0]; medians("bulk"; "cyclone"; "udp") | max; . >= 5),
    ratio("Fast DDS's data sharing, over spinning shm"; "at least 15";
          setting("shm"; "two-cores"); setting("shm"; "spinning"); . >= 15),
    ratio("Waitsets at 500 Hz, over Cyclone's best"; "at most 1";
          medians("waitset"; "bora"; "shm") | min; medians("waitset"; "cyclone"; "udp") | min; . <= 1),
    ratio("Percent of a core when idle"; "under 1"; medians("idle"; "bora"; "shm")[0]; 1; . < 1),
    ratio("Writing to 32 readers, over 1"; "at most 1.2";
          setting("fan_out"; "32 reading"); setting("fan_out"; "1 reading"); . <= 1.2),
    ratio("Time to discover 10,000, over 1,000"; "at most 12";
          setting("discovery"; "10000 endpoints"); setting("discovery"; "1000 endpoints"); . <= 12),
    ratio("Memory to discover 10,000, over 1,000"; "at most 12";
          setting("memory"; "10000 endpoints"); setting("memory"; "1000 endpoints"); . <= 12)]}
