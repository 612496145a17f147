<?xml version="1.0" encoding="UTF-8"?>
<dds xmlns="http://www.omg.org/dds/" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance">
  <types><struct name="Unused"/></types>
  <qos_library name="Common">
    <qos_profile name="Base">
      <datawriter_qos>
        <history><kind>KEEP_LAST_HISTORY_QOS</kind><depth>7</depth></history>
        <reliability>
          <kind>BEST_EFFORT_RELIABILITY_QOS</kind>
          <max_blocking_time><sec>2</sec></max_blocking_time>
        </reliability>
      </datawriter_qos>
      <datawriter_qos name="strong">
        <ownership_strength><value>9</value></ownership_strength>
      </datawriter_qos>
    </qos_profile>
    <qos_profile name="Everything">
      <domain_participant_qos>
        <user_data><value>AAH/</value></user_data>
        <entity_factory><autoenable_created_entities>false</autoenable_created_entities></entity_factory>
      </domain_participant_qos>
      <publisher_qos>
        <partition><name><element>Küche</element><element>arm/*</element></name></partition>
        <group_data><value>Zw==</value></group_data>
        <presentation>
          <access_scope>TOPIC_PRESENTATION_QOS</access_scope>
          <coherent_access>true</coherent_access>
          <ordered_access>1</ordered_access>
        </presentation>
      </publisher_qos>
      <subscriber_qos><partition><name>one</name></partition></subscriber_qos>
      <topic_qos>
        <topic_data><value>dA==</value></topic_data>
        <durability_service>
          <service_cleanup_delay><sec>3</sec></service_cleanup_delay>
          <history_kind>KEEP_LAST_HISTORY_QOS</history_kind>
          <history_depth>4</history_depth>
          <max_samples>60</max_samples>
          <max_instances>LENGTH_UNLIMITED</max_instances>
          <max_samples_per_instance>6</max_samples_per_instance>
        </durability_service>
      </topic_qos>
      <datawriter_qos>
        <durability><kind>DDS_TRANSIENT_LOCAL_DURABILITY_QOS</kind></durability>
        <deadline><period><sec>1</sec><nanosec>500</nanosec></period></deadline>
        <latency_budget><duration><nanosec>2500000000</nanosec></duration></latency_budget>
        <lifespan><duration><sec>8</sec></duration></lifespan>
        <liveliness>
          <kind>MANUAL_BY_TOPIC_LIVELINESS_QOS</kind>
          <lease_duration>
            <sec>DURATION_INFINITE_SEC</sec>
            <nanosec>DURATION_INFINITE_NSEC</nanosec>
          </lease_duration>
        </liveliness>
        <reliability><max_blocking_time><sec>DURATION_ZERO_SEC</sec></max_blocking_time></reliability>
        <destination_order><kind>BY_SOURCE_TIMESTAMP_DESTINATIONORDER_QOS</kind></destination_order>
        <history><kind>KEEP_ALL_HISTORY_QOS</kind><depth>-1</depth></history>
        <resource_limits>
          <max_samples>100</max_samples>
          <max_instances>10</max_instances>
          <max_samples_per_instance>-1</max_samples_per_instance>
        </resource_limits>
        <ownership><kind>EXCLUSIVE_OWNERSHIP_QOS</kind></ownership>
        <ownership_strength><value>-5</value></ownership_strength>
        <transport_priority><value>0x10</value></transport_priority>
        <writer_data_lifecycle>
          <autodispose_unregistered_instances>false</autodispose_unregistered_instances>
        </writer_data_lifecycle>
        <data_representation><id><element>XCDR2</element><element>XCDR1</element></id></data_representation>
      </datawriter_qos>
      <datareader_qos>
        <time_based_filter><minimum_separation><nanosec>1000</nanosec></minimum_separation></time_based_filter>
        <reader_data_lifecycle>
          <autopurge_nowriter_samples_delay><sec>5</sec></autopurge_nowriter_samples_delay>
          <autopurge_disposed_samples_delay><sec>0</sec></autopurge_disposed_samples_delay>
        </reader_data_lifecycle>
        <representation><value><element>XCDR_DATA_REPRESENTATION</element></value></representation>
        <type_consistency>
          <kind>DISALLOW_TYPE_COERCION</kind>
          <ignore_string_bounds>false</ignore_string_bounds>
          <force_type_validation>true</force_type_validation>
        </type_consistency>
      </datareader_qos>
    </qos_profile>
  </qos_library>
  <qos_library name="Robot">
    <qos_profile name="Control" base_name="Common::Base" is_default_qos="true">
      <datawriter_qos topic_filter="log/*"><history><depth>100</depth></history></datawriter_qos>
      <datawriter_qos><reliability><kind>RELIABLE_RELIABILITY_QOS</kind></reliability></datawriter_qos>
      <datawriter_qos name="command" base_name="Common::Base">
        <transport_priority><value>3</value></transport_priority>
      </datawriter_qos>
      <datawriter_qos name="backup" base_name="Control::strong"/>
    </qos_profile>
    <qos_profile name="Deep">
      <datawriter_qos name="only"><history><depth>50</depth></history></datawriter_qos>
    </qos_profile>
    <qos_profile name="Mixed">
      <base_name><element>Common::Everything</element><element>Control</element></base_name>
    </qos_profile>
  </qos_library>
</dds>
