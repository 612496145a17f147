# What bora-idl needs too.
xtypes_describe_sources = files('describe.c', 'identifier.c', 'object_writer.c')

# All that works on types and payloads alone, with no engine.
xtypes_model_sources = payload_sources + xtypes_describe_sources + files(
  'assignability.c', 'interpreter.c', 'learnt.c', 'load.c', 'lookup_message.c', 'object_reader.c',
  'print.c')

xtypes_sources = xtypes_model_sources + files('converter.c', 'type_system.c')
