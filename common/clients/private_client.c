#include "common/clients/private_client.h"

#include <errno.h>
#include <limits.h>
#include <slurm/slurm.h>
#include <string.h>
#include <unistd.h>

#include "src/common/read_config.h"
#include "src/common/slurm_protocol_api.h"

static char* short_host_name(void) {
    static char name[HOST_NAME_MAX + 1];
    gethostname(name, sizeof name - 1);
    name[strcspn(name, ".")] = '\0';
    return name;
}

void cs_client_read_config(const char* path) {
    slurm_conf_init(path);
}

const char* cs_client_node_name(void) {
    const char* node = slurm_conf_get_nodename(short_host_name());
    if (node == NULL) node = slurm_conf_get_aliased_nodename();
    if (node == NULL) node = slurm_conf_get_nodename("localhost");
    // A dynamic node is in no file, and takes the name of its host.
    return node != NULL ? node : short_host_name();
}

const char* cs_client_spool_directory(const char* node) {
    const char* pattern = slurm_conf.slurmd_spooldir;
    return pattern != NULL ? slurm_conf_expand_slurmd_path(pattern, node, short_host_name()) : "";
}

const char* cs_client_proctrack_type(void) {
    return slurm_conf.proctrack_type != NULL ? slurm_conf.proctrack_type : "";
}

const char* cs_client_health_check(void) {
    return slurm_conf.health_check_program != NULL ? slurm_conf.health_check_program : "";
}

bool cs_client_has_prolog(void) {
    return slurm_conf.prolog != NULL;
}

bool cs_client_has_epilog(void) {
    return slurm_conf.epilog != NULL;
}

unsigned cs_client_unkillable_timeout(void) {
    return slurm_conf.unkillable_timeout;
}

unsigned cs_client_kill_wait(void) {
    return slurm_conf.kill_wait;
}

bool cs_client_has_reboot_program(void) {
    return slurm_conf.reboot_program != NULL;
}

bool cs_client_has_private_jobs(void) {
    const bool is_exempt = getuid() == 0 || getuid() == slurm_conf.slurm_user_id;
    return (slurm_conf.private_data & PRIVATE_DATA_JOBS) != 0 && !is_exempt;
}

int cs_request_reboot(char* node) {
    reboot_msg_t request;
    slurm_init_reboot_msg(&request, true);
    request.node_list = node;

    slurm_msg_t message;
    slurm_msg_t_init(&message);
    message.msg_type = REQUEST_REBOOT_NODES;
    message.data = &request;
    int answer = 0;
    return slurm_send_recv_controller_rc_msg(&message, &answer, NULL) < 0 ? errno : answer;
}
