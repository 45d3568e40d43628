// An OpenCL driver whose devices run nothing. MOCK_DEVICES lists their names, which say what is wrong with
// each. It tells on stderr of each program that it is given, and of each launch.

#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_icd.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <deque>
#include <sstream>
#include <string>
#include <vector>

namespace {

const cl_icd_dispatch* dispatch();

/// The platform, or a device. A device also stands for its context, queue, programs and kernels.
struct Object {
    const cl_icd_dispatch* calls = dispatch();
    std::string name;
};

bool is(const void* object, std::string_view name) {
    return static_cast<const Object*>(object)->name == name;
}

template <class Handle>
Handle as(const void* object, cl_int* status = nullptr) {
    if (status != nullptr) *status = CL_SUCCESS;
    return static_cast<Handle>(const_cast<void*>(object));
}

cl_platform_id platform() {
    static Object one;
    return as<cl_platform_id>(&one);
}

/// Where the answer to a query goes.
struct Reply {
    void* to;
    size_t* size;

    cl_int bytes(const void* from, size_t count) const {
        if (to != nullptr) std::memcpy(to, from, count);
        if (size != nullptr) *size = count;
        return CL_SUCCESS;
    }
    template <class Value>
    [[nodiscard]] cl_int value(Value answer) const {
        return bytes(&answer, sizeof(Value));  // NOLINT(bugprone-sizeof-expression): handles are pointers
    }
    cl_int text(const char* answer) const { return bytes(answer, std::strlen(answer) + 1); }
};

cl_int platform_info(cl_platform_id /*platform*/, cl_platform_info what, size_t /*room*/, void* to,
                     size_t* size) {
    if (what == CL_PLATFORM_VERSION) return Reply{to, size}.text("OpenCL 3.0 mock");
    return Reply{to, size}.text(what == CL_PLATFORM_EXTENSIONS ? "cl_khr_icd" : "Mock");
}

cl_int device_ids(cl_platform_id /*platform*/, cl_device_type /*type*/, cl_uint room, cl_device_id* to,
                  cl_uint* count) {
    static const std::deque<Object> devices = [] {
        std::deque<Object> all;
        std::istringstream names(std::getenv("MOCK_DEVICES"));
        for (std::string name; names >> name;) all.push_back({.name = name});
        return all;
    }();
    if (count != nullptr) *count = devices.size();
    for (size_t k = 0; k < room && k < devices.size(); ++k) to[k] = as<cl_device_id>(&devices[k]);
    return devices.empty() ? CL_DEVICE_NOT_FOUND : CL_SUCCESS;
}

cl_int device_info(cl_device_id device, cl_device_info what, size_t /*room*/, void* to, size_t* size) {
    const Reply reply{to, size};
    switch (what) {
        case CL_DEVICE_NAME:
            return reply.text(as<Object*>(device)->name.c_str());
        case CL_DRIVER_VERSION:
            return reply.text("1");
        case CL_DEVICE_PLATFORM:
            return reply.value(platform());
        case CL_DEVICE_TYPE:
            return reply.value<cl_ulong>(is(device, "cpu") ? CL_DEVICE_TYPE_CPU : CL_DEVICE_TYPE_GPU);
        case CL_DEVICE_DOUBLE_FP_CONFIG:
            return reply.value<cl_ulong>(is(device, "single") ? 0 : CL_FP_FMA);
        case CL_DEVICE_SVM_CAPABILITIES:
            return is(device, "old") ? CL_INVALID_VALUE
                                     : reply.value<cl_ulong>(CL_DEVICE_SVM_COARSE_GRAIN_BUFFER);
        case CL_DEVICE_IL_VERSION:
            return reply.text(is(device, "sources") ? "" : "SPIR-V_1.2");
        case CL_DEVICE_EXTENSIONS:
            return reply.text("cl_khr_int64_base_atomics cl_khr_int64_extended_atomics");
        case CL_DEVICE_ADDRESS_BITS:
        case CL_DEVICE_MAX_COMPUTE_UNITS:
            return reply.value<cl_uint>(64);
        case CL_DEVICE_MAX_PARAMETER_SIZE:
        case CL_DEVICE_MAX_WORK_GROUP_SIZE:
        case CL_DEVICE_LOCAL_MEM_SIZE:
        case CL_DEVICE_GLOBAL_MEM_SIZE:
        case CL_DEVICE_MAX_MEM_ALLOC_SIZE:
            return reply.value<cl_ulong>(1U << 30U);
        default:
            return CL_INVALID_VALUE;
    }
}

cl_int program_info(cl_program /*program*/, cl_program_info what, size_t /*room*/, void* to, size_t* size) {
    constexpr std::string_view binary = "machine code";
    if (what == CL_PROGRAM_BINARY_SIZES) return Reply{to, size}.value(binary.size());
    if (to != nullptr) binary.copy(*static_cast<char**>(to), binary.size());
    return CL_SUCCESS;
}

const cl_icd_dispatch* dispatch() {
    static const cl_icd_dispatch table = [] {
        const auto succeed = [](auto... /*arguments*/) { return CL_SUCCESS; };
        cl_icd_dispatch calls{};
        calls.clGetPlatformInfo = platform_info;
        calls.clGetDeviceIDs = device_ids;
        calls.clGetDeviceInfo = device_info;
        calls.clGetProgramInfo = program_info;
        calls.clRetainDevice = calls.clReleaseDevice = succeed;
        calls.clRetainContext = calls.clReleaseContext = succeed;
        calls.clRetainCommandQueue = calls.clReleaseCommandQueue = calls.clFinish = succeed;
        calls.clRetainProgram = calls.clReleaseProgram = succeed;
        calls.clRetainKernel = calls.clReleaseKernel = succeed;
        calls.clSetKernelArg = succeed;
        calls.clSetKernelArgSVMPointer = succeed;
        calls.clSetKernelExecInfo = succeed;
        calls.clEnqueueSVMMemFill = succeed;
        calls.clCreateContext = [](auto, auto, const cl_device_id* devices, auto, auto, cl_int* status) {
            return as<cl_context>(devices[0], status);
        };
        calls.clCreateCommandQueueWithProperties = [](cl_context context, auto, auto, cl_int* status) {
            return as<cl_command_queue>(context, status);
        };
        calls.clSVMAlloc = [](auto, auto, size_t bytes, auto) { return std::calloc(bytes, 1); };
        calls.clSVMFree = [](auto, void* memory) { std::free(memory); };
        calls.clEnqueueSVMMemcpy = [](auto, auto, void* to, const void* from, size_t bytes, auto, auto,
                                      auto) {
            return Reply{to, nullptr}.bytes(from, bytes);
        };
        calls.clCreateProgramWithIL = [](cl_context context, auto, auto, cl_int* status) {
            std::fputs("mock: SPIR-V\n", stderr);
            return as<cl_program>(context, status);
        };
        calls.clCreateProgramWithBinary = [](cl_context context, auto, auto, const size_t* bytes,
                                             const unsigned char** binaries, auto, cl_int* status) {
            std::fprintf(stderr, "mock: binary %.*s\n", static_cast<int>(bytes[0]), binaries[0]);
            return as<cl_program>(context, status);
        };
        calls.clBuildProgram = [](cl_program program, auto, auto, auto, auto, auto) {
            return is(program, "unbuildable") ? CL_BUILD_PROGRAM_FAILURE : CL_SUCCESS;
        };
        calls.clGetProgramBuildInfo = [](auto, auto, auto, auto, void* to, size_t* size) {
            return Reply{to, size}.text("the mock's log");
        };
        calls.clCreateKernel = [](cl_program program, auto, cl_int* status) {
            return as<cl_kernel>(program, status);
        };
        calls.clEnqueueNDRangeKernel = [](auto... /*arguments*/) {
            std::fputs("mock: launch\n", stderr);
            return CL_OUT_OF_RESOURCES;
        };
        return calls;
    }();
    return &table;
}

cl_int platform_ids(cl_uint /*room*/, cl_platform_id* to, cl_uint* count) {
    if (to != nullptr) *to = platform();
    if (count != nullptr) *count = 1;
    return CL_SUCCESS;
}

}  // namespace

extern "C" void* clGetExtensionFunctionAddress(const char* name) {  // NOLINT(readability-identifier-naming)
    if (std::string_view(name) == "clGetPlatformInfo") return reinterpret_cast<void*>(platform_info);
    return std::string_view(name) == "clIcdGetPlatformIDsKHR" ? reinterpret_cast<void*>(platform_ids)
                                                              : nullptr;
}
