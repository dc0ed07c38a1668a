// Where HotSpot keeps things. vm_structs.h fills this in.
#ifndef TICKPROF_RUNTIMES_JAVA_COMPANION_LAYOUT_H
#define TICKPROF_RUNTIMES_JAVA_COMPANION_LAYOUT_H

#include <stdbool.h>
#include <stdint.h>

// Each is a field's offset, a static field's address, or a type's size.
#define LAYOUT_COMMON(X)                                                                                     \
    X(version, "Abstract_VM_Version", "_vm_major_version")                                                   \
    X(flags, "JVMFlag", "flags")                                                                             \
    X(flag_count, "JVMFlag", "numFlags")                                                                     \
    X(flag_name, "JVMFlag", "_name")                                                                         \
    X(flag_value, "JVMFlag", "_addr")                                                                        \
    X(flag_size, "JVMFlag", "")                                                                              \
    X(call_stub_return, "StubRoutines", "_call_stub_return_address")                                         \
    X(newest_loader, "ClassLoaderDataGraph", "_head")                                                        \
    X(heap_memory, "CodeHeap", "_memory")                                                                    \
    X(heap_segments, "CodeHeap", "_segmap")                                                                  \
    X(heap_segment_bits, "CodeHeap", "_log2_segment_size")                                                   \
    X(space_start, "VirtualSpace", "_low")                                                                   \
    X(space_end, "VirtualSpace", "_high")                                                                    \
    X(block_used, "HeapBlock::Header", "_used")                                                              \
    X(block_size, "HeapBlock", "")                                                                           \
    X(blob_name, "CodeBlob", "_name")                                                                        \
    X(blob_frame_words, "CodeBlob", "_frame_size")                                                           \
    X(blob_frame_complete, "CodeBlob", "_frame_complete_offset")                                             \
    X(blob_code_end, "CodeBlob", "_data_offset")                                                             \
    X(nmethod_size, "nmethod", "")                                                                           \
    X(nmethod_id, "nmethod", "_compile_id")                                                                  \
    X(nmethod_state, "nmethod", "_state")                                                                    \
    X(nmethod_original_pc, "nmethod", "_orig_pc_offset")                                                     \
    X(nmethod_pc_descs, "nmethod", "_scopes_pcs_offset")                                                     \
    X(pc_desc_size, "PcDesc", "")                                                                            \
    X(pc_desc_offset, "PcDesc", "_pc_offset")                                                                \
    X(pc_desc_scope, "PcDesc", "_scope_decode_offset")                                                       \
    X(method_body, "Method", "_constMethod")                                                                 \
    X(body_size, "ConstMethod", "")                                                                          \
    X(body_pool, "ConstMethod", "_constants")                                                                \
    X(body_words, "ConstMethod", "_constMethod_size")                                                        \
    X(body_bytecode_count, "ConstMethod", "_code_size")                                                      \
    X(body_flags, "ConstMethod", "_flags")                                                                   \
    X(body_name_index, "ConstMethod", "_name_index")                                                         \
    X(pool_size, "ConstantPool", "")                                                                         \
    X(pool_length, "ConstantPool", "_length")                                                                \
    X(pool_class, "ConstantPool", "_pool_holder")                                                            \
    X(class_name, "Klass", "_name")                                                                          \
    X(symbol_length, "Symbol", "_length")                                                                    \
    X(symbol_text, "Symbol", "_body")

// Where the code cache is one heap, and a compiled method has offsets to its parts.
#define LAYOUT_8(X)                                                                                          \
    X(only_heap, "CodeCache", "_heap")                                                                       \
    X(space_reserved_end, "VirtualSpace", "_high_boundary")                                                  \
    X(blob_code_offset, "CodeBlob", "_code_offset")                                                          \
    X(nmethod_method, "nmethod", "_method")                                                                  \
    X(nmethod_scopes, "nmethod", "_scopes_data_offset")                                                      \
    X(nmethod_deoptimizer, "nmethod", "_deoptimize_offset")                                                  \
    X(nmethod_handle_deoptimizer, "nmethod", "_deoptimize_mh_offset")                                        \
    X(nmethod_entry_pointer, "nmethod", "_verified_entry_point")                                             \
    X(nmethod_metadata, "nmethod", "_metadata_offset")                                                       \
    X(nmethod_pc_descs_end, "nmethod", "_dependencies_offset")

#define LAYOUT_SINCE_11(X)                                                                                   \
    X(cache_start, "CodeCache", "_low_bound")                                                                \
    X(cache_end, "CodeCache", "_high_bound")                                                                 \
    X(heaps, "CodeCache", "_heaps")                                                                          \
    X(array_length, "GrowableArrayBase", "_len")                                                             \
    X(array_items, "GrowableArray<int>", "_data")

// Where a compiled method holds its debug data itself.
#define LAYOUT_11(X)                                                                                         \
    X(blob_code_pointer, "CodeBlob", "_code_begin")                                                          \
    X(compiled_method, "CompiledMethod", "_method")                                                          \
    X(compiled_scopes, "CompiledMethod", "_scopes_data_begin")                                               \
    X(compiled_deoptimizer, "CompiledMethod", "_deopt_handler_begin")                                        \
    X(compiled_handle_deoptimizer, "CompiledMethod", "_deopt_mh_handler_begin")                              \
    X(nmethod_entry_pointer, "nmethod", "_verified_entry_point")                                             \
    X(nmethod_metadata, "nmethod", "_metadata_offset")                                                       \
    X(nmethod_pc_descs_end, "nmethod", "_dependencies_offset")

// Where that data is outside the code cache.
#define LAYOUT_25(X)                                                                                         \
    X(blob_code_offset, "CodeBlob", "_code_offset")                                                          \
    X(blob_mutable_data, "CodeBlob", "_mutable_data")                                                        \
    X(blob_relocation_size, "CodeBlob", "_relocation_size")                                                  \
    X(nmethod_method, "nmethod", "_method")                                                                  \
    X(nmethod_data, "nmethod", "_immutable_data")                                                            \
    X(nmethod_scopes, "nmethod", "_scopes_data_offset")                                                      \
    X(nmethod_deoptimizer, "nmethod", "_deopt_handler_offset")                                               \
    X(nmethod_handle_deoptimizer, "nmethod", "_deopt_mh_handler_offset")                                     \
    X(nmethod_entry_offset, "nmethod", "_verified_entry_offset")

#define LAYOUT_MEMBER(member, type, field) uintptr_t member;

enum layout_family { LIKE_8, LIKE_11, LIKE_25 };

struct layout {
    LAYOUT_COMMON(LAYOUT_MEMBER)
    LAYOUT_SINCE_11(LAYOUT_MEMBER)
    LAYOUT_11(LAYOUT_MEMBER)
    LAYOUT_25(LAYOUT_MEMBER)
    uintptr_t only_heap, space_reserved_end;     // The rest of LAYOUT_8 is among those above.
    uintptr_t pool_file_index, class_file_index; // One of them is zero.
    enum layout_family family;
    int32_t release;      // Such as 17.
    uint32_t lowest_byte; // See java_stream.
};

extern __attribute__((visibility("hidden"))) struct layout layout; // Constant once it has been read.

// Of the structures that are copied whole.
enum { LAYOUT_MAX_HEADER = 512 };

#endif
