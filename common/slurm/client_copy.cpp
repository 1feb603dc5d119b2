#include "common/slurm/client_copy.h"

#include <slurm/slurm.h>

#include "common/slurm/daemon.h"
#include "common/slurm/prep_api.h"
#include "common/slurm/since.h"
#include "common/sys/text.h"

extern "C" slurm_conf_t slurm_conf;

namespace cleanstep::slurm {

std::string make_client_copy() {
    const ConfigurationLock lock;
    std::string text = sys::format("{}{}\n", client_copy_origin, cs_slurm_conf_path());
    const auto add = [&](std::string_view key, const char* value) {
        if (value == nullptr || *value == '\0') return;
        text += sys::format("{}=\"", key);
        for (const char byte : std::string_view(value))
            text.append(byte == '#' || byte == '\\' ? "\\" : "") += byte;
        text += "\"\n";
    };
    const auto add_number = [&](std::string_view key, unsigned value) {
        text += sys::format("{}={}\n", key, value);
    };

    add("ClusterName", slurm_conf.cluster_name);
    for (uint32_t index = 0; index < slurm_conf.control_cnt; ++index) {
        text += sys::format("SlurmctldHost={}({})\n", slurm_conf.control_machine[index],
                            slurm_conf.control_addr[index]);
    }
    const unsigned last_port = slurm_conf.slurmctld_port + slurm_conf.slurmctld_port_count - 1U;
    text += sys::format("SlurmctldPort={}{}\n", slurm_conf.slurmctld_port,
                        last_port > slurm_conf.slurmctld_port ? sys::format("-{}", last_port) : "");
    add("SlurmctldAddr", slurm_conf.slurmctld_addr);
    add_number("SlurmctldTimeout", slurm_conf.slurmctld_timeout);
    add_number("MessageTimeout", slurm_conf.msg_timeout);
    add_number("TCPTimeout", slurm_conf.tcp_timeout);
    add("CommunicationParameters", slurm_conf.comm_params);
    add("SlurmUser", slurm_conf.slurm_user_name);
    add("PluginDir", slurm_conf.plugindir);
    add("AuthType", slurm_conf.authtype);
    add("AuthInfo", slurm_conf.authinfo);
    add("CredType", slurm_conf.cred_type);
#if SINCE(24, 5)
    add("HashPlugin", slurm_conf.hash_plugin);
    add("TLSType", slurm_conf.tls_type);
    add("TLSParameters", slurm_conf.tls_params);
#endif
#if SINCE(25, 5)
    add("CertgenType", slurm_conf.certgen_type);
    add("CertgenParameters", slurm_conf.certgen_params);
#endif

    add("HealthCheckProgram", slurm_conf.health_check_program);
    add_number("UnkillableStepTimeout", slurm_conf.unkillable_timeout);
    add_number("KillWait", slurm_conf.kill_wait);
    add("RebootProgram", slurm_conf.reboot_program);
    // The sweep asks only whether anything runs, and a SPANK hook counts.
    for (const bool is_epilog : {false, true}) {
        const bool runs = cs_scripts_in_force(is_epilog).count != 0 || cs_has_spank_hook(is_epilog);
        add(is_epilog ? "Epilog" : "Prolog", runs ? "/bin/true" : nullptr);
    }
    return text;
}

}  // namespace cleanstep::slurm
