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

// Threads and Java objects. Methods have their names without these.
#define LAYOUT_OBJECTS(X)                                                                                    \
    X(thread_os, "JavaThread", "_osthread")                                                                  \
    X(thread_object, "JavaThread", "_threadObj")                                                             \
    X(thread_last_sp, "JavaThread", "_anchor")                                                               \
    X(thread_name, "NamedThread", "_name")                                                                   \
    X(os_handle, "OSThread", "_pthread_id")                                                                  \
    X(os_tid, "OSThread", "_thread_id")                                                                      \
    X(known_classes, "vmClasses", LAYOUT_CLASS("Object"))                                                    \
    X(thread_class, "vmClasses", LAYOUT_CLASS("Thread"))                                                     \
    X(class_size, "Klass", "_layout_helper")                                                                 \
    X(class_pool, "InstanceKlass", "_constants")                                                             \
    X(collected_heap, "Universe", "_collectedHeap")                                                          \
    X(heap_is_collecting, "CollectedHeap", "_is_stw_gc_active")                                              \
    X(heap_collections, "CollectedHeap", "_total_collections")                                               \
    X(narrow_base, "CompressedOops", "_base")                                                                \
    X(narrow_shift, "CompressedOops", "_shift")

#define LAYOUT_CLASS(name) "_klasses[static_cast<int>(vmClassID::" name "_klass_knum)]"

// Each is zero in the releases that lack it.
#define LAYOUT_OPTIONAL(X)                                                                                   \
    X(pool_file_index, "ConstantPool", "_source_file_name_index")                                            \
    X(class_file_index, "InstanceKlass", "_source_file_name_index")                                          \
    X(class_fields, "InstanceKlass", "_fields")                                                              \
    X(class_field_count, "InstanceKlass", "_java_fields_count")                                              \
    X(class_field_stream, "InstanceKlass", "_fieldinfo_stream")

// The addresses of boolean options, or zero likewise.
#define LAYOUT_FLAGS(X)                                                                                      \
    X(has_narrow_oops, "", "UseCompressedOops")                                                              \
    X(has_narrow_classes, "", "UseCompressedClassPointers")                                                  \
    X(has_compact_headers, "", "UseCompactObjectHeaders")                                                    \
    X(uses_shenandoah, "", "UseShenandoahGC")                                                                \
    X(uses_zgc, "", "UseZGC")                                                                                \
    X(zgc_has_generations, "", "ZGenerational")

// ZGC's. JDK 21 has it with generations and without, and the latter's names start with X.
#define LAYOUT_ZGC_11(X)                                                                                     \
    X(globals, "ZGlobalsForVMStructs", "_instance_p")                                                        \
    X(good_mask, "ZGlobalsForVMStructs", "_ZAddressGoodMask")                                                \
    X(small_alignment, "ZGlobalsForVMStructs", "_ZObjectAlignmentSmallShift")                                \
    X(heap, "ZCollectedHeap", "_heap")                                                                       \
    X(pages, "ZHeap", "_pagetable")                                                                          \
    X(page_forwarding, "ZPage", "_forwarding")

#define LAYOUT_ZGC_SHARED(X, Z)                                                                              \
    X(globals, Z "GlobalsForVMStructs", "_instance_p")                                                       \
    X(offset_mask, Z "GlobalsForVMStructs", "_" Z "AddressOffsetMask")                                       \
    X(heap, Z "CollectedHeap", "_heap")                                                                      \
    X(map, Z "GranuleMapForForwarding", "_map")                                                              \
    X(forwarding_size, Z "Forwarding", "")                                                                   \
    X(forwarding_start, Z "Forwarding", "_virtual")                                                          \
    X(forwarding_count, Z "Forwarding", "_entries")                                                          \
    X(forwarding_alignment, Z "Forwarding", "_object_alignment_shift")

#define LAYOUT_ZGC_PLAIN(X, Z)                                                                               \
    LAYOUT_ZGC_SHARED(X, Z)                                                                                  \
    X(good_mask, Z "GlobalsForVMStructs", "_" Z "AddressGoodMask")                                           \
    X(forwarding_table, Z "Heap", "_forwarding_table")

#define LAYOUT_ZGC_GENERATIONAL(X)                                                                           \
    LAYOUT_ZGC_SHARED(X, "Z")                                                                                \
    X(good_mask, "ZGlobalsForVMStructs", "_ZPointerLoadGoodMask")                                            \
    X(heap_size, "ZHeap", "")                                                                                \
    X(allocator, "ZHeap", "_page_allocator")                                                                 \
    X(pages, "ZHeap", "_page_table")

#define LAYOUT_MEMBER(member, type, field) uintptr_t member;

enum layout_family { LIKE_8, LIKE_11, LIKE_25 };

struct zgc_layout {
    LAYOUT_ZGC_GENERATIONAL(LAYOUT_MEMBER)
    uintptr_t forwarding_table, small_alignment, page_forwarding;
    bool is_known;
};

struct layout {
    LAYOUT_COMMON(LAYOUT_MEMBER)
    LAYOUT_SINCE_11(LAYOUT_MEMBER)
    LAYOUT_11(LAYOUT_MEMBER)
    LAYOUT_25(LAYOUT_MEMBER)
    uintptr_t only_heap, space_reserved_end; // The rest of LAYOUT_8 is among those above.
    LAYOUT_OBJECTS(LAYOUT_MEMBER)
    LAYOUT_OPTIONAL(LAYOUT_MEMBER)
    LAYOUT_FLAGS(LAYOUT_MEMBER)
    struct zgc_layout plain_zgc, generational_zgc;
    bool has_objects;
    enum layout_family family;
    int32_t release;      // Such as 17.
    uint32_t lowest_byte; // See java_stream.
};

extern __attribute__((visibility("hidden"))) struct layout layout; // Constant once it has been read.

// Of the structures that are copied whole.
enum { LAYOUT_MAX_HEADER = 512 };

#endif
