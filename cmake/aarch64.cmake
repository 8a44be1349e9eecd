# Cross-builds for AArch64 against Debian's arm64 packages, and runs the tests under QEMU.
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR aarch64)
set(CMAKE_C_COMPILER aarch64-linux-gnu-gcc)
set(CMAKE_CXX_COMPILER aarch64-linux-gnu-g++)
set(CMAKE_CROSSCOMPILING_EMULATOR qemu-aarch64)
# Debian 12 cannot install libcpuinfo-dev for two architectures, but its header serves both.
set(cpuinfo_LIBRARY /usr/lib/aarch64-linux-gnu/libcpuinfo.so.0)
