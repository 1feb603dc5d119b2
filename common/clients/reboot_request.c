#include "common/clients/reboot_request.h"

#include <errno.h>

#include "src/common/slurm_protocol_api.h"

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
