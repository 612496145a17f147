find_package(CycloneDDS-CXX 11 REQUIRED)
idlcxx_generate(greeting "${EXAMPLE}/greeting.idl")
add_executable(greeter "${EXAMPLE}/greeter.cpp")
target_link_libraries(greeter greeting flat kept CycloneDDS-CXX::ddscxx CycloneDDS::ddsc)
