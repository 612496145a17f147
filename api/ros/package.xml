<?xml version="1.0"?>
<package format="3">
  <name>rmw_bora</name>
  <version>0.1.0</version>
  <description>ROS 2 middleware on the Bora DDS engine</description>
  <maintainer email="root@localhost.localdomain">Bora</maintainer>
  <license>Unspecified</license>

  <buildtool_depend>ament_cmake</buildtool_depend>
  <buildtool_depend>meson</buildtool_depend>
  <depend>rcutils</depend>
  <depend>rmw</depend>
  <depend>rosidl_runtime_c</depend>
  <depend>rosidl_typesupport_introspection_c</depend>
  <depend>rosidl_typesupport_introspection_cpp</depend>

  <member_of_group>rmw_implementation_packages</member_of_group>

  <export>
    <build_type>ament_cmake</build_type>
  </export>
</package>
