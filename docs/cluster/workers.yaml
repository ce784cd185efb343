# Workers for Kubernetes. Set the image, Temporal's address and the volume's class, and first make the secret:
#   kubectl create secret generic partita --from-env-file=secrets.env
# It has TEMPORAL_API_KEY, and every variable that the project's secret("env:...") calls name.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: partita-data
spec:
  accessModes: [ReadWriteMany] # with working file locks, such as NFS 4
  resources:
    requests:
      storage: 100Gi
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: partita-worker
spec:
  replicas: 3
  strategy:
    type: Recreate # two versions refuse each other's work
  selector:
    matchLabels: { app: partita-worker }
  template:
    metadata:
      labels: { app: partita-worker }
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      terminationGracePeriodSeconds: 45
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: worker
          image: partita:latest
          args:
            - worker
            - --address=temporal.example.com:7233
            - --api-key=env:TEMPORAL_API_KEY
            - --memory=12GiB
            - --scratch=/scratch
          envFrom:
            - secretRef: { name: partita }
          resources:
            requests: { cpu: "4", memory: 16Gi }
            limits: { cpu: "4", memory: 16Gi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: data, mountPath: /mnt/etl } # the cluster block's folder
            - { name: scratch, mountPath: /scratch }
            - { name: tmp, mountPath: /tmp }
      volumes:
        - name: data
          persistentVolumeClaim: { claimName: partita-data }
        - name: scratch
          emptyDir: {}
        - name: tmp
          emptyDir: {}
