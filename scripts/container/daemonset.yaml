# Profiles every node and pushes the result. Build the image from the Dockerfile beside this file,
# put its name in both "image" lines, and say where profiles go:
#   kubectl create configmap profagg --from-literal=url=https://pyroscope.example.com
#   kubectl apply -f daemonset.yaml
# The namespace must allow privileged pods. docs/production.md tells how far this has been checked.
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: profagg
  labels:
    app.kubernetes.io/name: profagg
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: profagg
  template:
    metadata:
      labels:
        app.kubernetes.io/name: profagg
    spec:
      hostPID: true
      automountServiceAccountToken: false
      enableServiceLinks: false
      # Longer than a request of push may take.
      terminationGracePeriodSeconds: 45
      nodeSelector:
        kubernetes.io/os: linux
      tolerations:
        - operator: Exists
      containers:
        - name: daemon
          image: registry.example.com/profagg:latest
          args: [daemon, --dir=/var/lib/profagg, --group=65532, --max-size=256M, --max-age=1d]
          securityContext:
            # The runtimes' AppArmor and SELinux profiles hide other containers' binaries.
            privileged: true
            readOnlyRootFilesystem: true
          resources:
            requests: {cpu: 10m, memory: 64Mi}
            # The tables in the kernel grow with the number of CPUs.
            limits: {memory: 512Mi}
          volumeMounts:
            - {name: windows, mountPath: /var/lib/profagg}
        - name: push
          image: registry.example.com/profagg:latest
          args:
            - push
            - --dir=/var/lib/profagg
            - --state=/var/lib/profagg-push/state
            - --url=$(URL)
            - --label=host=$(NODE)
            - --max-age=1h
          env:
            - name: URL
              valueFrom:
                configMapKeyRef: {name: profagg, key: url}
            - name: NODE
              valueFrom:
                fieldRef: {fieldPath: spec.nodeName}
          securityContext:
            runAsUser: 65532
            runAsGroup: 65532
            runAsNonRoot: true
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
            seccompProfile: {type: RuntimeDefault}
          resources:
            requests: {cpu: 5m, memory: 32Mi}
            limits: {memory: 256Mi}
          volumeMounts:
            - {name: windows, mountPath: /var/lib/profagg, readOnly: true}
            - {name: state, mountPath: /var/lib/profagg-push}
      # The windows and the record of what was sent last equally long, so none is sent twice.
      volumes:
        - name: windows
          emptyDir: {sizeLimit: 512Mi}
        - name: state
          emptyDir: {sizeLimit: 16Mi}
