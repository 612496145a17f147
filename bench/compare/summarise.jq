# From measure.sh's runs to medians, and the ratios that Bora is held to.
def median: map(numbers) | sort | select(length > 0)
  | (.[(length - 1) / 2 | floor] + .[length / 2 | floor]) / 2;

def unit:
  if test("throughput|frames") then "a second"
  elif test("bulk|sweep_rate") then "Gb/s"
  elif test("memory") then "KiB"
  elif test("idle") then "% of a core"
  else {fan_out: "ns", discovery: "ms", default_start: "ms", nodes: "ms"}[.] // "µs" end;

def is_bora: .program | IN("bora", "default", "cxx");

# Samples that a run lost or misordered, and pings that had no answer.
def losses: (.lost // 0) + (.out_of_order // 0) + (.timeouts // 0);

# What went wrong in a run, or nothing. Only best effort may lose samples.
def fault: .failure // (select(losses > 0 and .measure != "frames") | "lost \(losses)");

def medians:
  . as $runs
  | (.[0] | {measure, program, wire, setting, unit: (.measure | unit)})
  + {rounds: map(.value | numbers), sound_rounds: map(select([fault] == [])) | length,
     lost: map(losses) | add, failed: map(select(.failure)) | length, faults: map(fault),
     least_p99_us: map(.p99_us | numbers) | min}
  + reduce ("value", "cores", "wake_ups", "p50_us", "p90_us", "p99_us", "p999_us", "p9999_us", "max_us", "count",
            "load_mbit_per_s", "joins_per_s", "host_stalls_per_s", "host_stall_max_us") as $key
      ({}; . + ([{($key): ($runs | map(.[$key]) | median)}] | add));

# The results of a measure whose "program:wire:setting" matches.
def of($measure; $pattern):
  map(select(.measure == $measure and ("\(.program):\(.wire):\(.setting)" | test("^(\($pattern))"))));

# Rows of one side of a ratio, with its figure. Bora is judged by its median round. Its baseline
# is taken at its best round, so that a bad round of the baseline cannot make Bora pass.
def side(figures; best): select(length > 0) | {rows: ., figure: map(figures | numbers) | best};
def least($measure; $pattern): of($measure; $pattern) | side(.value; min);
def most($measure; $pattern): of($measure; $pattern) | side(.value; max);
def p99($measure; $pattern): of($measure; $pattern) | side(.p99_us; min);
def least_ever($measure; $pattern): of($measure; $pattern) | side(.rounds[]; min) + {baseline: true};
def most_ever($measure; $pattern): of($measure; $pattern) | side(.rounds[]; max) + {baseline: true};
def p99_ever($measure; $pattern): of($measure; $pattern) | side(.least_p99_us; min) + {baseline: true};

def rounds_to_judge: 3;

def judge($name; over; under; compare; $way; $bound):
  over as $over | under as $under
  | (if $over.figure and $under.figure then [$over.figure, $under.figure] | compare else null end) as $value
  | (if any($over, $under | .rows[]; is_bora and .faults != []) then "FAILED"
     elif $value and if $way == "most" then $value > $bound else $value < $bound end then "MISSED"
     elif $value and all($over, $under | select(.baseline).rows[]; .sound_rounds >= rounds_to_judge) then "met"
     else "not judged" end) as $verdict
  | {$name, $value, target: "at \($way) \($bound)", $verdict, met: ($verdict == "met")};

def ratio($name; over; under; $way; $bound): judge($name; over; under; .[0] / .[1]; $way; $bound);

def on_the_wire: "(cyclone|fastdds):udp";
def on_one_host: "(cyclone|fastdds):(loopback|shm|sharing)";

# Of verdicts on one bound "at most", the least favourable to Bora.
def worst(verdicts):
  [verdicts] | select(length > 0) | max_by([.verdict == "FAILED", .verdict == "MISSED", .verdict != "met", .value]);

def placements: "one-core", "two-cores", "unpinned";

# Bora is to be twice as fast as the peers, unless that would take it within a fifth of the floor.
def against_peers_or_floor($name; bora; peers; floor):
  if [floor.figure | numbers | . * 1.2] > [peers.figure | numbers | . / 2]
  then ratio("\($name), over the floor"; bora; floor; "most"; 1.2)
  else ratio("\($name), over the best peer"; bora; peers; "most"; 0.5) end;

def like_for_like:
  (["shm", "loopback"], ["udp", "udp"]) as [$wire, $cyclones] | ("listener", "waitset") as $how
  | def name($what; $where): "Defaults: \($what), \($how) on \($wire), \($where)";
    def bora($where): "default:\($wire):\($how), \($where)";
    def cyclone($where): "cyclone:\($cyclones):\($how), \($where)";
  ((["default_latency", "ping-pong"], ["default_paced", "500 Hz"]) as [$measure, $what]
   | (placements as $where
      | against_peers_or_floor(name($what; $where); least($measure; bora($where));
                               least_ever($measure; "\(cyclone($where))|fastdds:\($wire):\($how), \($where)");
                               least_ever($measure; "bare:\($wire):waitset, \($where)"))),
     worst(placements as $where
           | ratio(name("\($what) p99"; "at worst (\($where)), over Cyclone DDS's");
                   p99($measure; bora($where)); p99_ever($measure; cyclone($where)); "most"; 1))),
  worst(placements as $where
        | ratio(name("CPU at 500 Hz"; "at worst (\($where)), over Cyclone DDS's");
                of("default_paced"; bora($where)) | side(.cores; min);
                of("default_paced"; cyclone($where)) | side(.cores; min) + {baseline: true}; "most"; 1)),
  worst(placements as $where
        | ratio(name("wake-ups a sample at 500 Hz"; "at worst (\($where))");
                of("default_paced"; bora($where)) | side(.wake_ups; min); {figure: 1, rows: []}; "most"; 1.1));

def cxx_ratios:
  ("listener", "waitset") as $how
  | (placements as $where | "\($how), \($where)" as $setting
     | least("cxx_latency"; "cxx:shm:\($setting)") as $cxx
     | ratio("C++: ping-pong, \($setting), over C";
             $cxx; least_ever("cxx_latency"; "default:shm:\($setting)"); "most"; 1.15),
       ratio("C++: ping-pong, \($setting), over cyclonedds-cxx";
             $cxx; least_ever("cxx_latency"; "ddscxx:loopback:\($setting)"); "most"; 0.5)),
    (most("cxx_throughput"; "cxx:shm:\($how)") as $cxx
     | ratio("C++: samples a second, \($how), over C";
             $cxx; most_ever("cxx_throughput"; "default:shm:\($how)"); "least"; 0.87),
       ratio("C++: samples a second, \($how), over cyclonedds-cxx";
             $cxx; most_ever("cxx_throughput"; "ddscxx:loopback:\($how)"); "least"; 5));

def ratios:
  ((["memif", 1.5], ["af_xdp", 1.15], ["udp", 1.15], ["nic", 1.25]) as [$wire, $bound]
   | (["latency", "Ping-pong"], ["paced", "500 Hz"]) as [$measure, $name]
   | ratio("\($name) on \($wire), over the floor";
           least($measure; "bora:\($wire)"); least_ever($measure; "floor:\($wire)"); "most"; $bound)),
  (("af_xdp", "nic") as $wire | (["latency", "Ping-pong", 2.5], ["paced", "500 Hz", 3]) as [$measure, $name, $gain]
   | ratio("\($name): the best peer on that wire, over \($wire)";
           least_ever($measure; on_the_wire); least($measure; "bora:\($wire)"); "least"; $gain)),
  ratio("Ping-pong on shm, over memif's floor";
        least("latency"; "bora:shm"); least_ever("latency"; "floor:memif"); "most"; 1),
  ((["latency", "Ping-pong"], ["paced", "500 Hz"]) as [$measure, $name]
   | ratio("\($name): the best peer on one host, over shm";
           least_ever($measure; on_one_host); least($measure; "bora:shm"); "least"; 50)),
  ((map(select(.measure == "loans").setting | split(",")[0] | tonumber) | unique[]) as $size
   | ratio("Loans of \($size) bytes: iceoryx, over shm";
           least_ever("loans"; "iceoryx:shm:\($size),"); least("loans"; "bora:shm:\($size),"); "least"; 2)),
  judge("A guest's µs more than its owner's, at 500 Hz";
        least("guest"; ".*:guest"); least("guest"; ".*:owner"); .[0] - .[1]; "most"; 0.7),
  (("memif", "shm", "af_xdp", "nic", "udp") as $wire
   | ratio("500 Hz p99 on \($wire), over the floor's";
           p99("paced"; "bora:\($wire)"); p99_ever("paced"; "floor:\($wire | sub("shm"; "memif"))"); "most"; 2)),
  ratio("1 kHz p99 under load: the best peer, over memif";
        p99_ever("loaded"; "cyclone|fastdds"); p99("loaded"; "bora:memif"); "least"; 5),
  ((["memif", 40], ["af_xdp", 5], ["nic", 5]) as [$wire, $gain]
   | ratio("Samples a second on \($wire), over Cyclone DDS's";
           most("throughput"; "bora:\($wire)"); most_ever("throughput"; "cyclone:udp"); "least"; $gain)),
  ratio("One sample a frame on memif, over the floor";
        most("frames"; "bora:memif"); most_ever("frames"; "floor:memif"); "least"; 0.75),
  ratio("1 MiB samples on memif, over Cyclone DDS";
        most("bulk"; "bora:memif"); most_ever("bulk"; "cyclone:udp"); "least"; 8),
  (("udp", "xdp") as $wire
   | ratio("1 MiB samples on \($wire), over Cyclone DDS";
           most("bulk"; "bora:\($wire)"); most_ever("bulk"; "cyclone:udp"); "least"; 4)),
  ratio("1 MiB samples on memif, over the floor";
        most("bulk"; "bora:memif"); most_ever("bulk"; "floor:memif"); "least"; 0.85),
  like_for_like,
  cxx_ratios,
  (("listener", "waitset") as $how
   | ratio("500 Hz, \($how): Cyclone DDS at its best, over wake_ahead";
           least_ever("default_paced"; "cyclone:loopback:\($how)"); least("default_ahead"; "default:shm:\($how)"); "least"; 8)),
  (("listener", "waitset") as $how
   | ratio("Defaults: samples a second, \($how), over Cyclone DDS's";
           most("default_throughput"; "default:shm:\($how), unpinned");
           most_ever("default_throughput"; "cyclone:loopback:\($how), unpinned"); "least"; 1)),
  ((["default_start", "start to first sample"], ["default_memory", "resident memory"]) as [$measure, $name]
   | ratio("Defaults: \($name), over Cyclone DDS's";
           least($measure; "default"); least_ever($measure; "cyclone"); "most"; 1)),
  ((["nodes", "time until all match", 0.5], ["nodes_idle", "idle CPU", 1], ["nodes_memory", "resident memory", 1])
   as [$measure, $name, $bound]
   | ratio("Many processes: \($name), over Cyclone DDS's";
           least($measure; "default"); least_ever($measure; "cyclone"); "most"; $bound)),
  ratio("Percent of a core when idle"; least("idle"; "default"); {figure: 1, rows: []}; "most"; 1),
  ratio("Writing to 32 readers, over 1";
        least("fan_out"; ".*:32 "); least_ever("fan_out"; ".*:1 "); "most"; 1.2),
  ((["discovery", "Time"], ["discovery_memory", "Memory"]) as [$measure, $name]
   | ratio("\($name) to discover 10,000 endpoints, over 1,000";
           least($measure; ".*:10000 "); least_ever($measure; ".*:1000 "); "most"; 11));

to_entries | map(.value + {order: .key})
| group_by([.measure, .program, .wire, .setting]) | sort_by(.[0].order) | map(medians)
| $ARGS.named + {results: ., ratios: [ratios], bora_failed: any(is_bora and .faults != [])}
