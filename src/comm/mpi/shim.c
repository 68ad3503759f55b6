/* What mpi.h gives only as macros, or only in newer libraries. */
#include <mpi.h>
#include <stdio.h>

const MPI_Datatype linkgauge_char = MPI_CHAR;
const MPI_Datatype linkgauge_int = MPI_INT;
const MPI_Datatype linkgauge_float = MPI_FLOAT;
const MPI_Datatype linkgauge_packed = MPI_PACKED;
const int linkgauge_lock_shared = MPI_LOCK_SHARED;
const int linkgauge_lock_exclusive = MPI_LOCK_EXCLUSIVE;

/* An error handler takes variable arguments, so Rust cannot define one. */
static _Thread_local int last_error;

static void keep_error(MPI_Comm *comm, int *code, ...) {
    (void)comm;
    last_error = *code;
}

int linkgauge_keep_errors(MPI_Comm comm) {
    MPI_Errhandler handler;
    int code = MPI_Comm_create_errhandler(keep_error, &handler);
    if (!code) code = MPI_Comm_set_errhandler(comm, handler);
    return code ? code : MPI_Errhandler_free(&handler);
}

int linkgauge_take_error(void) {
    int code = last_error;
    last_error = MPI_SUCCESS;
    return code;
}

enum { TEXT_ROOM = 8192 };

static int name_of_choice(MPI_T_enum choices, int value, char *text) {
    int count = 0, own, length = 0;
    if (choices != MPI_T_ENUM_NULL) MPI_T_enum_get_info(choices, &count, NULL, &length);
    for (int index = 0; index < count; index++) {
        length = TEXT_ROOM;
        if (!MPI_T_enum_get_item(choices, index, &own, text, &length) && own == value) return 1;
    }
    return 0;
}

/* The tool interface stays open: closing it would unload components that some libraries still use. */
int linkgauge_control_variable(const char *name, char *text) {
    static int is_open;
    union { int small; unsigned positive; unsigned long large; _Bool flag; char text[TEXT_ROOM]; } value = {.text = ""};
    int index, level, binding, count, no_name = 0, no_description = 0, unused;
    MPI_Datatype type;
    MPI_T_enum choices;
    MPI_T_cvar_handle handle;
    if (!is_open && (MPI_Query_thread(&level) || MPI_T_init_thread(level, &unused))) return 1;
    is_open = 1;
    if (MPI_T_cvar_get_index(name, &index) ||
        MPI_T_cvar_get_info(index, NULL, &no_name, &level, &type, &choices, NULL, &no_description, &binding, &unused) ||
        binding != MPI_T_BIND_NO_OBJECT || MPI_T_cvar_handle_alloc(index, NULL, &handle, &count))
        return 1;
    int failed = count > (type == MPI_CHAR ? TEXT_ROOM : 1) || MPI_T_cvar_read(handle, &value);
    MPI_T_cvar_handle_free(&handle);
    if (failed) return 1;
    if (type == MPI_CHAR) snprintf(text, TEXT_ROOM, "%s", value.text);
    else if (type == MPI_C_BOOL) sprintf(text, "%d", value.flag);
    else if (type == MPI_UNSIGNED) sprintf(text, "%u", value.positive);
    else if (type == MPI_UNSIGNED_LONG || type == MPI_UNSIGNED_LONG_LONG) sprintf(text, "%lu", value.large);
    else if (type != MPI_INT) return 1;
    else if (!name_of_choice(choices, value.small, text)) sprintf(text, "%d", value.small);
    return 0;
}

#define PARTITIONED \
    void *at, int parts, int count, MPI_Datatype type, int peer, int tag, MPI_Comm comm, MPI_Request *request

/* The library at run time may be later or earlier than this header. Open MPI 5 has these parts of
 * MPI 4, and still calls itself 3.1. */
#if MPI_VERSION < 4 && !(defined(OMPI_MAJOR_VERSION) && OMPI_MAJOR_VERSION >= 5)
#ifdef OPEN_MPI
typedef struct ompi_instance_t *MPI_Session;
#else
typedef int MPI_Session;
#endif
int MPI_Psend_init(const void *, int, MPI_Count, MPI_Datatype, int, int, MPI_Comm, MPI_Info, MPI_Request *);
int MPI_Precv_init(void *, int, MPI_Count, MPI_Datatype, int, int, MPI_Comm, MPI_Info, MPI_Request *);
int MPI_Pready(int, MPI_Request);
int MPI_Session_init(MPI_Info, MPI_Errhandler, MPI_Session *);
int MPI_Session_finalize(MPI_Session *);
int MPI_Group_from_session_pset(MPI_Session, const char *, MPI_Group *);
int MPI_Comm_create_from_group(MPI_Group, const char *, MPI_Info, MPI_Errhandler, MPI_Comm *);
#endif

#pragma weak MPI_Psend_init
#pragma weak MPI_Precv_init
#pragma weak MPI_Pready
#pragma weak MPI_Session_init
#pragma weak MPI_Session_finalize
#pragma weak MPI_Group_from_session_pset
#pragma weak MPI_Comm_create_from_group

/* The functions below may be called only if this holds. */
int linkgauge_has_mpi4(void) { return MPI_Psend_init && MPI_Session_init; }

int linkgauge_psend_init(PARTITIONED) {
    return MPI_Psend_init(at, parts, count, type, peer, tag, comm, MPI_INFO_NULL, request);
}

int linkgauge_precv_init(PARTITIONED) {
    return MPI_Precv_init(at, parts, count, type, peer, tag, comm, MPI_INFO_NULL, request);
}

int linkgauge_pready(int part, MPI_Request request) { return MPI_Pready(part, request); }

static MPI_Session session;

int linkgauge_session_start(const char *thread_level, MPI_Comm *comm) {
    MPI_Info info;
    MPI_Group everyone;
    int code = MPI_Info_create(&info);
    if (!code) code = MPI_Info_set(info, "thread_level", thread_level);
    if (!code) code = MPI_Session_init(info, MPI_ERRORS_RETURN, &session);
    if (!code) code = MPI_Info_free(&info);
    if (!code) code = MPI_Group_from_session_pset(session, "mpi://WORLD", &everyone);
    if (!code) code = MPI_Comm_create_from_group(everyone, "linkgauge", MPI_INFO_NULL, MPI_ERRORS_RETURN, comm);
    return code ? code : MPI_Group_free(&everyone);
}

int linkgauge_session_end(void) { return MPI_Session_finalize(&session); }
